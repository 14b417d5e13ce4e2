"""The database: objects with their properties and verbs, and the textdumps that hold them."""
