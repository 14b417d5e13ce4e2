"""The entry for each kind of step."""
