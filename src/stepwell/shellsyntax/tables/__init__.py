"""What is known about programs, as plain text: their options, and the risk of their commands."""
