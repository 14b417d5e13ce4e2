"""Shells on targets. An opener runs as one long command of the shell around it, and nothing is installed there.

With nobody watching, a target is opened without a terminal, and has three streams (`piped`). For a person it is opened
as by hand, and its one terminal carries everything (`on_terminal`). All the shells on one link are of one kind.
"""
