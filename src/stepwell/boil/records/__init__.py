"""What boil stores about a repair, so that it can be resumed or undone."""
