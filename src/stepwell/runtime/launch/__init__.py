"""What a run starts with: its program, its values and its hosts."""
