"""Thin front ends: they show a run and pass on what the person says."""
