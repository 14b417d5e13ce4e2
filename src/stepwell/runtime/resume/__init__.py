"""Taking up a stored run, and changing its course."""
