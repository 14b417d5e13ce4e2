"""Wires the engine, the languages and the host together: the driver, the journal, the debugger."""
