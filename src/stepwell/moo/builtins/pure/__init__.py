"""The builtins that work on values, and change nothing in the world."""
