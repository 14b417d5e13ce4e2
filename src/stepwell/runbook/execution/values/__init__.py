"""Variables and inputs: their values, where those came from, and what consent to them covers."""
