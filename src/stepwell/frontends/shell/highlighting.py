"""Colours for the line being typed. A command that does not exist shows as such before Enter is pressed."""

from collections.abc import Callable
from itertools import groupby

from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.lexers import Lexer

from stepwell.service.errors import Failure
from stepwell.service.lines import REFERENCE, Registry, option_span, parse

COMMAND, UNKNOWN, OPTIONS, VARIABLE, COMMENT = "bold ansiblue", "ansired", "ansiyellow", "ansimagenta", "italic"


class LineLexer(Lexer):
    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        return lambda number: self._styled(document.lines[number])

    def _styled(self, line: str) -> StyleAndTextTuples:
        if line.lstrip().startswith("%%"):
            return [(COMMENT, line)]
        styles, rest = [""] * len(line), line.strip()
        while (parsed := parse(rest)).name:
            start, name_end = len(line.rstrip()) - len(rest), len(parsed.name) + 1
            styles[start : start + name_end] = [self._style_of(parsed.name)] * name_end
            if span := option_span(rest):
                styles[start + span[0] : start + span[1] + 1] = [OPTIONS] * (span[1] + 1 - span[0])
            rest = parsed.rest if self._registry.wraps(parsed.name) else ""
        for reference in REFERENCE.finditer(line):
            styles[reference.start() : reference.end()] = [VARIABLE] * len(reference[0])
        runs = groupby(zip(styles, line, strict=True), key=lambda pair: pair[0])
        return [(style, "".join(char for _, char in run)) for style, run in runs]

    def _style_of(self, name: str) -> str:
        try:
            self._registry.resolve(name.partition("[")[0])  # its options may still be open
        except Failure:
            return UNKNOWN
        return COMMAND
