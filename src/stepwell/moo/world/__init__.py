"""The database: objects with their properties and verbs."""
