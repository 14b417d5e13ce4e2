"""Shell text, read without running it: its words, its quoting, the shells that it opens, and its risk."""
