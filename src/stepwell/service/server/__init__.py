"""Many users' runs in one process. Every operation takes the `Caller`, and checks that they may do it."""
