"""The words that a page's prose points out as examples, or says to replace."""

import re
from collections.abc import Iterator
from itertools import islice

from stepwell.runbook.reader.cues import values as cues
from stepwell.runbook.reader.cues.weighing import compiled

MAX_NAMED = 100  # words of each kind, since every command is searched for them
REACH = 160  # characters between a phrase and the word that it is about
ONE_VALUE = r"\.?[\w/~][\w./@:#-]+"


class Mentions:
    """What is said outright holds for the whole page, even from below a command. A passing "for example" holds for the
    rest of its section."""

    def __init__(self, page: str) -> None:
        self.to_replace: dict[str, str] = {}  # words, each with the code that the prose gives for it
        self.numbered: set[str] = set()  # names such as db-01 that the section speaks of
        self._in_section: dict[str, None] = {}
        self._in_page = dict.fromkeys(islice(_declared(page), MAX_NAMED))

    def enter_section(self) -> None:
        self.to_replace.clear()
        self.numbered.clear()
        self._in_section.clear()

    def hear(self, plain: str) -> None:
        if re.search(r"(?i)replac|substitut|\bwhere\b", plain) and len(self.to_replace) < MAX_NAMED:
            for names, substitute in (each for pattern in cues.REPLACE for each in compiled(pattern).findall(plain)):
                words = [name.strip("`") for name in re.findall(cues.REPLACE_WORD, names)]
                self.to_replace |= {word: substitute.strip("` ") for word in words if not re.search(r"[<$ ]", word)}
        if "0" in plain:
            self.numbered.update(word.strip("`*,.:()") for word in plain.split() if "0" in word)
        if len(self._in_section) < MAX_NAMED and (found := re.search(cues.CALLS_IT_EXAMPLE, plain)):
            rest = plain[found.end() : found.end() + 300].partition(")")[0]
            named = [] if len(rest.partition("`")[0].split()) > 12 else re.findall(r"`([^`]+)`", rest)[:3]
            named += re.findall(r"^[ ,:]*([a-z\d]+[_/-][\w./-]*\w)\W*$", rest)
            self._in_section |= dict.fromkeys(each for each in named if re.fullmatch(ONE_VALUE, each))

    def examples_in(self, text: str) -> list[str]:
        """The longest first, since one may be a part of another."""
        return sorted((word for word in self._in_page | self._in_section if word in text), key=len, reverse=True)


def _declared(page: str) -> Iterator[str]:
    for text in re.split(r"\n[ \t]*\n", page):
        lower = text.lower()
        if not any(word in lower for word in cues.MENTION_GATE):
            continue
        for found in compiled(cues.MARKED).finditer(text):
            word = found[found.lastindex or 0]
            if not re.fullmatch(ONE_VALUE, word) or (word.isdigit() and len(word) < 4):
                continue
            before = re.split(cues.SENTENCE_END, text[max(0, found.start() - REACH) : found.start()])[-1]
            after = re.split(cues.SENTENCE_END, text[found.end() : found.end() + REACH])[0]
            before, after = (" ".join(each.lower().split()) for each in (before, after))
            if cues.MENTION.find(before=before, after=after, around=f"{before} \0 {after}"):
                yield word
