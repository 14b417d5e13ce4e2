"""Masks output that comes in chunks, which may split a character, a secret, or a secret from its name."""

import codecs
import re
from collections.abc import Callable

from stepwell.runtime.secrets.fields import LOOK_BACK, NAME_CHARACTERS
from stepwell.runtime.secrets.vault import Vault, disjoint, splice

# What would complete any secret that has begun. If one is found that reaches into this, its beginning is held back.
# So the rules need no second form for unfinished text, and a prompt such as "Password: " is shown at once.
SEQUEL = f"{'A7' * 40}.{'A7' * 8}@h</\n"
CONTEXT = LOOK_BACK + 100
# Nothing before its "@tcp(" tells the password in Go's `user:password@tcp(host)`. A prompt's `:[y/N]` or `:~$` is none.
UNFINISHED_DSN = re.compile(r"\w:(?![\[(~/])([^\s:\x1b]+)\Z")


class MaskedStream:
    """Passes text on as soon as it is sure what in it is secret."""

    def __init__(self, vault: Vault, write: Callable[[str], None]) -> None:
        self._vault = vault
        self._write = write
        self._decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
        self._context = ""  # the end of what was passed on, where the name of the next secret may stand
        self._held = ""

    def feed(self, chunk: bytes) -> None:
        self._pass_on(self._decoder.decode(chunk), SEQUEL)

    def flush(self) -> None:
        """The command is over. Jobs that it left behind may still write."""
        if (rest := self._decoder.decode(b"", True)) or self._held:
            self._pass_on(rest, "")

    def _pass_on(self, new: str, sequel: str) -> None:
        text, begin = self._context + self._held + new, len(self._context)
        findings = [found for found in self._vault.scan(text, sequel) if found.end > begin]
        dsn = UNFINISHED_DSN.search(text, max(len(text) - LOOK_BACK, 0)) if sequel else None
        cut = max(dsn.start(1), begin) if dsn and "@tcp(" not in dsn[1] else len(text)
        for found in reversed(findings):  # never through a secret, also not one that overlaps an unfinished one
            if found.start < cut < found.end:
                cut = max(found.start, begin)
        references = (
            (max(start - begin, 0), end - begin, self._vault.printed(text[start:end], name))
            for start, end, name in disjoint(found for found in findings if found.end <= cut)
        )
        ready = splice(text[begin:cut], references)
        self._context, self._held = text[max(cut - CONTEXT, 0) : cut], text[cut:]
        if cut > CONTEXT:  # the end of a name may mean something else: `NextToken` is no `Token`
            self._context = self._context.lstrip(NAME_CHARACTERS)
        if ready:
            self._write(ready)
