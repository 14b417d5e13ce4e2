"""A run in a terminal, or in a pipe."""
