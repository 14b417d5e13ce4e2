"""What a piece of code is: commands, input for a console, a file to save, or only something to read."""
