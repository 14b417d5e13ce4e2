"""Markdown, in the dialects that sites use, as blocks and sentences."""
