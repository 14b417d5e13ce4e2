"""Who may do what on a server: signing in, tokens, roles, and the limits that the server puts on its runs."""
