"""The Model Context Protocol server, through which an AI assistant uses a folder of runbooks."""
