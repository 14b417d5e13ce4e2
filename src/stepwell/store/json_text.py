"""JSON as it is stored. In a gradual job, a large value is written and read a part at a time, to the same result.

The text is the standard library's, since output may hold lone surrogates, which msgspec refuses to write.
"""

import json
from collections.abc import Callable, Iterator
from typing import Any

from stepwell.gradual import LARGE, breathe, in_job, is_large, runs_of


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
            for start in range(0, len(value), LARGE):
                yield encode(value[start : start + LARGE])[1:-1]
                breathe()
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
    return json.loads(text, object_hook=_after_a_breath, parse_int=lambda digits: _after_a_breath(int(digits)))


def _after_a_breath(value: Any) -> Any:
    breathe()
    return value
