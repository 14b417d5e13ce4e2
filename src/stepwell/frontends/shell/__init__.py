"""`stepwell shell`: one run, whose main task keeps asking for a line. This is where the lines come from."""
