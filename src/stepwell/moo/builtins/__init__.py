"""The built-in functions, by topic. `declare` says how one is written, and `catalog` gathers them."""
