"""Who answers the engine's questions: the flags, a person, or a model that advises them."""
