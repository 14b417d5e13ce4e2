"""What is known about programs, as plain text: their options, their traits, and the risk of their commands."""
