"""A wizard's debugger for a live world.

It has the breakpoints, motions and state view of `stepwell.debugger`. But that one pauses a whole run, and this one
holds only the task that it stops. `sessions` decides when, `stops` shows such a task, and `commands` is `.debug`.
"""
