"""The MOO server's sockets, files, clock and signals."""
