"""Turns the errors that are the user's to mend into one line and an exit status."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click


@contextmanager
def plain_errors() -> Iterator[None]:
    from stepwell.service.errors import BadInput, Halt, StoreError
    from stepwell.service.text import visible

    try:
        yield
    except (BadInput, StoreError, Halt) as error:
        click.echo(f"stepwell: {visible(str(error))}", err=True)
        sys.exit(error.status if isinstance(error, Halt) else 2)
    except KeyboardInterrupt:
        sys.exit(130)
