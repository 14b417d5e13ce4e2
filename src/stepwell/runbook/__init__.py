"""Markdown to a Program, and a Program to stack entries."""
