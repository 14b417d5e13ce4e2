"""The REST API and the page. Every route is async: the debuggers and the store belong to the server's one loop."""
