"""All that a MOO server has of the outside: sockets, files, SQLite, threads, the clock and signals."""
