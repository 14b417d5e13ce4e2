"""Finding secrets, and keeping them out of the engine, the store and the screen."""
