"""Which pieces need which, and which of them the command uses."""
