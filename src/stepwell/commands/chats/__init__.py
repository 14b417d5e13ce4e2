"""Chat sessions, named models, and the commands that send the one to the other."""
