"""Searching and changing text."""

import re

from stepwell.engine.entries import Work
from stepwell.moo.builtins.declare import builtin
from stepwell.moo.runtime.activation import Activation
from stepwell.moo.values import Err, Limits, MooError, Value, fold
from stepwell.moo.values.text import flattened

COLORS = {"black": 0, "red": 1, "green": 2, "yellow": 3, "blue": 4, "purple": 5, "magenta": 5, "cyan": 6, "white": 7}
STYLES = {"normal": "0", "bold": "1", "bright": "1", "underline": "4", "blink": "5", "inverse": "7", "unblink": "25"}
STYLES |= {"unbold": "22", "unbright": "22", "gray": "1;30", "grey": "1;30"}
STYLES |= {name: f"3{code}" for name, code in COLORS.items()} | {f"b:{name}": f"4{n}" for name, n in COLORS.items()}
TAGS = {name: f"\x1b[{code}m" for name, code in STYLES.items()} | {"beep": "\a", "null": "", "random": ""}
TAG = r"(?ai)\[([a-z:]+)\]"


@builtin
def index(text: str, part: str, case_matters: Value = 0, skip: int = 0) -> int:
    if skip < 0:
        raise MooError(Err.INVARG)
    return (text[skip:].find(part) if case_matters else fold(text[skip:]).find(fold(part))) + 1


@builtin
def rindex(text: str, part: str, case_matters: Value = 0, skip: int = 0) -> int:
    if skip > 0:
        raise MooError(Err.INVARG)
    text = text[: max(len(text) + skip, 0)]
    return (text.rfind(part) if case_matters else fold(text).rfind(fold(part))) + 1


@builtin
def strcmp(left: str, right: str) -> int:
    return (left > right) - (left < right)


@builtin
def strsub(limits: Limits, text: str, old: str, new: str, case_matters: Value = 0) -> str:
    if not old:
        raise MooError(Err.INVARG)
    kept, start = [], 0
    for piece in text.split(old) if case_matters else fold(text).split(fold(old)):
        kept.append(text[start : start + len(piece)])
        start += len(piece) + len(old)
    limits.allow_string(len(text) + (len(kept) - 1) * (len(new) - len(old)))
    return new.join(kept)


@builtin
def strtr(text: str, olds: str, news: str, case_matters: Value = 0) -> str:
    table = {}
    for place, old in enumerate(olds):
        new = news[place : place + 1]
        if case_matters or not (old.isascii() and old.isalpha()):
            table[ord(old)] = new
        else:
            table[ord(old.lower())], table[ord(old.upper())] = fold(new), new.upper() if new.isascii() else new
    return text.translate(table)


@builtin
def explode(text: str, separator: str = " ", keep_empty: int = 0) -> list[str]:
    return [piece for piece in text.split(separator[:1] or " ") if piece or keep_empty]


@builtin
def chr_(act: Activation, *parts: Value) -> str:
    return flattened(parts, range(256) if act.is_wizard else range(32, 255))


@builtin
def parse_ansi(act: Activation, text: str) -> Work[str]:
    chance = (yield from act.realm.chance()) if "[random]" in fold(text) else None

    def code(tag: re.Match[str]) -> str:
        name = fold(tag[1])
        return f"\x1b[3{chance.randint(1, 6)}m" if chance and name == "random" else TAGS.get(name, tag[0])

    return re.sub(TAG, code, text)


@builtin
def remove_ansi(text: str) -> str:
    return re.sub(TAG, lambda tag: "" if fold(tag[1]) in TAGS else tag[0], text)
