"""The one exception that callers see."""

from collections.abc import Iterator
from contextlib import contextmanager

from stepwell.service.debugging import Refused
from stepwell.service.errors import BadInput, Halt, StoreError


class Error(Exception):
    """A file, a setting or a request cannot be used. A step that fails is no Error: it is part of the run's state."""


@contextmanager
def public_errors() -> Iterator[None]:
    try:
        yield
    except (BadInput, Halt, Refused, StoreError) as error:
        raise Error(str(error)) from None
