"""Past runs: their timeline, reports and earlier states. All of it is read, and nothing is run again."""
