"""A program's text as it is shown: styled rows for the page, and numbered lines for a terminal."""
