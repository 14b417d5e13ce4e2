"""The default store: one SQLite file, with files beside it for locks and long output."""
