"""The one engine behind every language. It does no I/O and reads no clock.

A task is a stack of entries (`entries`, `stack`, `boundaries`). One loop pops an entry and runs it (`machine`), and an
entry directs the flow only by pushing, through its `services`. What it needs from outside it yields as an effect
(`effects`). Whatever comes from outside is an input (`inputs`), so a run is rebuilt from one of its
`checkpoints` and the inputs that came after it.
"""
