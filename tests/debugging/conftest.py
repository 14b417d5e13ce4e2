import asyncio

import pytest

from tests.debugging.prompt import Person
from tests.debugging.rig import Session, write


@pytest.fixture
def debug(tmp_path):
    with asyncio.Runner() as runner:
        session = Session(tmp_path, runner)
        yield session.start
        session.do("close")
        session.store.close()


@pytest.fixture
def terminal(tmp_path):
    people = []

    def start(text, *flags, name="book.md", **environment):
        file = [write(tmp_path / name, text).name] if text else []
        people.append(Person(tmp_path, [*file, *flags], environment))
        return people[-1]

    yield start
    for person in people:
        person.child.close(force=True)
