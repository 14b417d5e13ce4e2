"""What running MOO code stands on: activations, calls, errors, and its tasks on the engine's scheduler."""
