"""The languages whose files are restored by definition. All other files are restored by hunk."""

from stepwell.boil.languages.c import C
from stepwell.boil.languages.javascript import JavaScript
from stepwell.boil.languages.outline import Language
from stepwell.boil.languages.python import Python
from stepwell.boil.languages.rust import Rust

LANGUAGES = (Python(), C(), Rust(), JavaScript())
LARGEST_SOURCE = 2 << 20  # bytes; anything larger was generated, and is not worth parsing


def language_of(path: str, source: bytes) -> Language | None:
    if len(source) > LARGEST_SOURCE or b"\0" in source:
        return None
    shebang = source.partition(b"\n")[0] if source.startswith(b"#!") else b""
    suffix = ".py" if b"python" in shebang else ".js" if b"node" in shebang else path
    return next((language for language in LANGUAGES if suffix.endswith(language.suffixes)), None)
