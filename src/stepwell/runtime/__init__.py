"""One live run: its driver, journal, questions and secrets, and taking a stored one up again."""
