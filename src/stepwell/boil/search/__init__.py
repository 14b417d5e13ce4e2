"""The search for a small set of pieces with which the command passes."""
