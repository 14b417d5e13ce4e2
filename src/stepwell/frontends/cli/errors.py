"""Turns the errors that are the user's to mend into one line and an exit status."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        # Only now, since these take longer to load than `find` takes to answer.
        from stepwell.service.errors import BadInput, Halt, StoreError
        from stepwell.service.text import visible

        if not isinstance(error, BadInput | StoreError | Halt):
            raise
        click.echo(f"stepwell: {visible(str(error))}", err=True)
        sys.exit(error.status if isinstance(error, Halt) else 2)
