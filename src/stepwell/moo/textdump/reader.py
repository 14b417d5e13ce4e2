"""Reads a textdump."""

import codecs
import json
import re
from collections.abc import Callable, Container

from stepwell.engine.text import decode
from stepwell.moo import textdump
from stepwell.moo.syntax import BadSyntax
from stepwell.moo.syntax.parser import parse
from stepwell.moo.textdump import Database, Version
from stepwell.moo.textdump.objects import ObjectReader
from stepwell.moo.textdump.tasks import TaskReader
from stepwell.moo.textdump.values import ValueReader
from stepwell.moo.values import SYSTEM, Anon, MooError, MooList, MooMap, Obj, Value, Waif
from stepwell.moo.world.objects import Verb
from stepwell.moo.world.world import World

CONNECTIONS = re.compile(r"(\d+) active connections( with listeners)?")
# Words that an older program could use as variables, and the version from which it could not.
KEYWORDS = {"break": Version.BREAK, "continue": Version.BREAK, "e_float": Version.FLOATS}
KEYWORDS |= {"e_file": Version.FILES, "e_exec": Version.EXEC, "e_intrpt": Version.INTERRUPTS}


def read_textdump(raw: bytes, file: str) -> Database:
    """Raises BadInput, with the line."""
    wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in raw[:4]
    return _read(decode(raw, file) if wide else raw.removeprefix(codecs.BOM_UTF8).decode("latin-1"), file)


def world_from_text(text: str) -> World:
    """The world that `world_to_text` was given."""
    return _read(text, "a saved world").world


def check_verbs(world: World, builtins: Container[str], warn: Callable[[str], None]) -> None:
    for verb in _programmed(world):
        name = f"{verb.definer}:{verb.names}"
        try:
            called = parse("\n".join(verb.source or ())).builtins
        except BadSyntax as error:
            warn(f"{name} does not compile, and is kept as text: {error}")
            continue
        if missing := [function for function in called if function not in builtins]:
            warn(f"{name} calls unknown built-in functions, which will raise E_INVARG: {', '.join(missing)}")


def _read(text: str, file: str) -> Database:
    ending = re.search(r"\r*\n|\r", text)
    lines = text.split(ending[0] if ending else "\n")
    items = ValueReader(lines if lines[-1] else lines[:-1], file)
    try:
        _restore_exact_lines(items)
        return Reader(items).database()
    except (ValueError, MooError):
        raise items.error(f"the database is damaged: did not expect {items.lines[items.at - 1][:40]!r}") from None


def _restore_exact_lines(items: ValueReader) -> None:
    lines = items.lines
    last = next((place for place in reversed(range(len(lines))) if lines[place].strip()), None)
    if last is not None and lines[last].startswith(textdump.EXACT_LINES):
        items.at = last + 1
        if type(exact := json.loads(lines[last].removeprefix(textdump.EXACT_LINES))) is not dict:
            raise ValueError
        for number, text in exact.items():
            if type(text) is str and lines[int(number) - 1 : int(number)] == [textdump.one_line(text)]:  # not edited
                lines[int(number) - 1] = text
        items.at = 0
        del lines[last:]


class Reader:
    def __init__(self, items: ValueReader) -> None:
        self._items = items
        self._world = World()
        if (version := _version_in(items.peek(), textdump.HEADER)) is None:
            raise items.error("this is not a MOO database: it does not start with a textdump's header")
        if not 1 <= version <= Version.LATEST:
            raise items.error(f"this textdump is of version {version}; only 1 to {Version.LATEST} can be read")
        items.line()
        self._version = version
        self._objects = ObjectReader(items, version, self._world)
        self._tasks = TaskReader(items, version)

    def database(self) -> Database:
        database = self._objects_first() if self._version < Version.ANONYMOUS else self._tasks_first()
        self._objects.waifs()
        self._world.owners = {item.owner for item in self._world.possessions()}
        return database

    def _objects_first(self) -> Database:
        items, world = self._items, self._world
        objects, programs, _ = items.count(), items.count(), items.line()
        items.skip(items.count())  # the players, whom their flags show too
        self._objects.numbered(objects)
        self._objects.programs(programs)
        forks, foreign = self._tasks.tasks()
        world.is_lambdamoo = textdump.seems_lambdamoo(world)
        for verb in (*_programmed(world), *(fork.verb for fork in forks)):
            _rename_keywords(verb, self._version)
        return Database(world, forks, [] if items.peek() is None else self._connections(), foreign=foreign)

    def _tasks_first(self) -> Database:
        items, world = self._items, self._world
        items.skip(items.count())
        unreachable = [items.value() for _ in range(items.count("values pending finalization"))]
        world.unreachable += [value for value in unreachable if isinstance(value, Anon | Waif)]
        forks, foreign = self._tasks.tasks()
        connected = self._connections()
        self._objects.numbered(items.count())
        self._objects.anonymous()
        self._objects.programs(items.count())
        world.is_lambdamoo = textdump.seems_lambdamoo(world)
        return Database(world, forks, connected, self._supplement(), foreign)

    def _connections(self) -> list[tuple[Obj, Obj]]:
        if (head := CONNECTIONS.fullmatch(self._items.line())) is None:
            raise ValueError
        pairs = [self._items.line().partition(" ") for _ in range(int(head[1]))]
        return [(Obj(player), Obj(listener or SYSTEM)) for player, _, listener in pairs]

    def _supplement(self) -> list[Value]:
        items = self._items
        if (version := _version_in(items.peek(), textdump.SUPPLEMENT)) is None:
            return []
        items.line()
        if version > textdump.SUPPLEMENT_VERSION:
            raise items.error("this database was written by a later release of stepwell")
        parts = items.typed(MooMap)
        self._objects.anonymous()
        self._objects.programs(items.count())
        self._world.is_lambdamoo = bool(parts.get("lambdamoo"))
        if type(tasks := parts.get("tasks")) is not MooList:
            raise ValueError
        return tasks


def _version_in(line: str | None, header: str) -> int | None:
    found = re.fullmatch(re.escape(header).replace(r"\{\}", r"(\d{1,9})"), line or "")
    return int(found[1]) if found else None


def _programmed(world: World) -> list[Verb]:
    return [verb for thing in world.all_objects() for verb in thing.verbs if verb.source]


def _rename_keywords(verb: Verb, version: int) -> None:
    """Names that have since become keywords get an underscore, if the program does not compile as it is."""
    if not (words := "|".join(word for word, since in KEYWORDS.items() if version < since)):
        return
    source = "\n".join(verb.source or ())
    renamed = re.sub(rf'(?i)("(?:[^"\\\n]|\\.)*")|(?<![\w.:$])(?:{words})\b', lambda m: m[1] or m[0] + "_", source)
    if renamed != source and not _compiles(source) and _compiles(renamed):
        verb.source = renamed.split("\n")


def _compiles(source: str) -> bool:
    try:
        parse(source)
    except BadSyntax:
        return False
    return True
