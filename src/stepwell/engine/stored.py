"""How a type is stored in a checkpoint. Names of types and fields are a format, and do not follow the code's."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple


class StoredType(NamedTuple):
    """By default a record's own fields are stored, and a plain class has none. Its constructor gets them by name."""

    kind: type
    fields: str = ""  # for a plain class: the attributes to store, which its constructor takes under the same names
    #: Gives the fields. For state that changes in place, it must copy whatever may change.
    save: Callable[[Any], dict[str, Any]] | None = None
    load: Callable[..., Any] | None = None


StoredTypes = Mapping[str, StoredType]


def stored_mapping(kind: type) -> StoredType:
    """For a subclass of dict, which changes in place."""
    return StoredType(kind, save=lambda mapping: {"items": dict(mapping)}, load=lambda items: kind(items))


class Unstorable(Exception):
    """The run holds something that is not plain data for now. Its last checkpoint stands until it no longer does."""
