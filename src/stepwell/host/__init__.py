"""Performs effects: shells here and elsewhere, processes, files, models. It knows nothing of runs or languages."""
