"""Running the command on a selection of pieces, and judging the result."""
