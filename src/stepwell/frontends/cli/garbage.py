"""Spares the garbage collector the modules and the program. Its passes over them took a seventh of a short run."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def long_lived() -> Iterator[None]:
    """What exists by the end of this is never collected, not even at exit. So open no store before then."""
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()
