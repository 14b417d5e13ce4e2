"""JSON as it is stored. In a gradual job, a large value is written and read a part at a time, to the same result.

The text is the standard library's, since output may hold lone surrogates, which msgspec refuses to write.
"""

import json
import os
import re
from collections.abc import Callable, Iterator
from typing import Any

from stepwell.gradual import LARGE, breathe, in_job, is_large, runs_of, stretches

_WHOLE_TOKENS = re.compile(r'(?:[^"]++|"(?:[^"\\]++|\\.)*+")++')
# Of a string. It never ends within an escape, or between the halves of a character.
_STRETCH = re.compile(r'(?:[^"\\]{1,128}+|\\ud[89ab]..\\ud[c-f]..|\\u....|\\.){1,4000}+', re.I)
_END_OF_VALUE = re.compile(r'"(?!\s*:)')


class Writer:
    def __init__(self, encoder: json.JSONEncoder) -> None:
        self._encoder = encoder

    def __call__(self, value: Any) -> list[str]:
        """The parts are not joined here, since even that takes long with many megabytes."""
        return list(self._parts(value)) if in_job() else [self._encoder.encode(value)]

    def _parts(self, value: Any) -> Iterator[str]:
        encode = self._encoder.encode
        if not is_large(value):
            yield encode(value)
        elif isinstance(value, str):
            yield '"'
            yield from (encode(each)[1:-1] for each in stretches(value, LARGE))
            yield '"'
        elif isinstance(value, tuple | list):
            yield from ("[", *self._items(value), "]")
        elif isinstance(value, dict):
            yield from ("{", *self._items(value), "}")
        else:
            yield from self._parts(self._encoder.default(value))

    def _items(self, items: Any) -> Iterator[str]:
        encode, is_map, comma = self._encoder.encode, isinstance(items, dict), ""
        for run in runs_of(items.items() if is_map else items):
            if not is_large(run):
                yield comma + encode(dict(run) if is_map else run)[1:-1]
                comma = self._encoder.item_separator
                continue
            for item in run:
                yield comma + (encode({item[0]: 0})[1:-2] if is_map else "")
                yield from self._parts(item[1] if is_map else item)
                comma = self._encoder.item_separator
                breathe()


def compact(default: Callable[[Any], Any] | None = None) -> Writer:
    return Writer(json.JSONEncoder(separators=(",", ":"), check_circular=False, default=default))


def read(text: str) -> Any:
    if len(text) <= LARGE or not in_job():
        return json.loads(text)
    rest, texts = _without_long_texts(text, mark := os.urandom(8).hex())
    return json.loads(
        rest,
        object_hook=lambda found: _after_a_breath(texts[found[mark]] if mark in found else found),
        parse_int=lambda digits: _after_a_breath(int(digits)),
    )


def _without_long_texts(text: str, mark: str) -> tuple[str, list[str]]:
    """The parser would take a string at one go. Each that crosses a window's edge is read here, and `{mark: N}` stands
    for it. That also makes for breaths in a list of short ones."""
    kept, texts, done, position = list[str](), list[str](), 0, 0
    while position < len(text):
        if found := _WHOLE_TOKENS.match(text, position, position + LARGE // 4):
            position = found.end()
        if text.startswith('"', start := position):
            parts, position = [], start + 1
            while found := _STRETCH.match(text, position):
                parts.append(_after_a_breath(json.loads(f'"{found[0]}"')))
                position = found.end()
            if _END_OF_VALUE.match(text, position):
                kept += text[done:start], f'{{"{mark}":{len(texts)}}}'
                texts.append("".join(parts))
                done = position + 1
            position += 1
        breathe()
    return _after_a_breath("".join([*kept, text[done:]])), texts


def _after_a_breath(value: Any) -> Any:
    breathe()
    return value
