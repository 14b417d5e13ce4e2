"""Commands get a terminal of their own, so that their output can be masked and stored. Keys are passed on to it."""
