"""A MOO server without its sockets: it is told what arrives, and writes to links that it is handed."""
