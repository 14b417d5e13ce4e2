"""Access to git and to the working tree."""
