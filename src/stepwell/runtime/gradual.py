"""Work on a large value, in parts between which the loop can serve other runs."""

import asyncio
from collections.abc import Callable
from itertools import islice
from typing import Any

PART = 100  # items


async def gradually(change: Callable[[Any], Any], value: Any) -> Any:
    """`change(value)`, where that treats each item of a list or a map by itself, at any depth."""
    if not isinstance(value, list | dict):
        return change(value)
    if len(value) <= PART:  # as in {"items": [...]}, the bulk may be further in
        if isinstance(value, list):
            return [await gradually(change, item) for item in value]
        return {next(iter(change({key: None}))): await gradually(change, item) for key, item in value.items()}
    kind, changed = type(value), list[Any]()
    items = iter(value.items() if isinstance(value, dict) else value)
    while part := change(kind(islice(items, PART))):
        changed += part.items() if isinstance(part, dict) else part
        await asyncio.sleep(0)
    return kind(changed)
