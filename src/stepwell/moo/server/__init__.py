"""A MOO server without its I/O: it is told what arrives, and writes to transports that it is handed."""
