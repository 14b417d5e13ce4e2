"""What a person does to a run by hand: jumps, detours, reloads and typed code."""
