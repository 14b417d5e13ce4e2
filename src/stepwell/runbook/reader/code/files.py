"""The decision about a block that the page may want saved as a file."""

import re
from collections.abc import Sequence
from textwrap import dedent
from typing import Literal, NamedTuple

from stepwell.runbook.reader.code import fences
from stepwell.runbook.reader.code.command_detection import classify
from stepwell.runbook.reader.code.prompts import prompt
from stepwell.runbook.reader.cues import code as cues
from stepwell.runbook.reader.cues.grammar import is_imperative
from stepwell.runbook.reader.cues.sentences import LABELS_OUTPUT
from stepwell.runbook.reader.cues.weighing import compiled
from stepwell.runbook.reader.markup.attributes import Fence
from stepwell.runbook.reader.markup.blocks import Code
from stepwell.runbook.reader.markup.sentences import Sentence

SUFFIXES = {"yaml": "yaml yml", "yml": "yaml yml", "bash": "sh", "shell": "sh", "ruby": "rb rake", "python": "py"}
READS = (
    r"(?:(?:\s-f|--filename|--values|-file|--config|\bbash|\bsh|\bpython3?|\+x)[ =]|< ?|@|(?<!\S)\./)"
    r"([\w./-]+\.(\w+))\b"
)
NEARBY = 40  # lines between a block and the command that reads it


class File(NamedTuple):
    path: str
    content: str
    append: bool
    reason: str
    doubt: str = ""
    by_hand: bool = False  # it is a part of the file, whose place only a person can find


class Readers:
    """The files that a page's commands read, and none of them makes."""

    def __init__(self, blocks: Sequence[Code]) -> None:
        made = {name for code in blocks for name in re.findall(r"(?:>|\btee|-o|\bcp \S+) *([\w./-]+)", code.text)}
        self._by_line: dict[int, list[tuple[str, str]]] = {}
        for code in blocks:
            if read := [each for each in re.findall(READS, code.text[:5000]) if each[0] not in made]:
                self._by_line[code.line] = read

    def near(self, code: Code, language: str) -> str:
        suffixes = SUFFIXES.get(language, language).split()
        lines = [*range(code.end_line + 1, code.end_line + NEARBY), *range(code.line - 1, code.line - 10, -1)]
        read = (each for line in lines for each in self._by_line.get(line, ())) if self._by_line else ()
        return next((name for name, suffix in read if suffix in suffixes and "/" not in name), "")


def judge(
    code: Code, fence: Fence, lead: Sequence[Sentence], passage: Sequence[Sentence], readers: Readers
) -> File | None:
    """`lead` is the paragraph before the block, and `passage` all the text since the last one."""
    content = dedent(code.text).strip("\n") + "\n"
    if not content.strip() or fence.attributes.get("ignore"):
        return None
    if path := fence.attributes.get("file"):
        return File(path, content, fence.attributes.get("append", False), "the author says so", code.flaw)
    if fence.annotated or fence.language in ("diff", "mermaid", "output", "log") or not (passage and lead):
        return None
    said, everything = (" ".join(each.plain for each in part)[-2000:] for part in (lead[-3:], passage))
    kind = _kind(content, fence.language)
    named = _named(said, fence.title, content)
    read = readers.near(code, fence.language or "sh") if kind == "script" or _may_be_whole(content, kind, said) else ""
    is_output = bool(LABELS_OUTPUT.of(lead[-1]))
    reason = cues.IS_FILE.weigh(
        lead=said.lower(),
        passage=everything.removesuffix(said).lower(),
        lead_of_commands=said.lower() if kind == "commands" else "",
        lead_of_settings=said.lower() if kind == "settings" else "",
        no_order=not (read or is_imperative(said.lower()) or re.search(cues.IMPLIES_ORDER, everything.lower())),
        is_named=bool(named),
        is_read=bool(read),
        is_script=kind == "script" or bool(read and re.search(r"(?i)\b(?:script|create|save)\b", everything)),
        is_commands=kind == "commands",
        writes_it=kind == "commands" and bool(prompt(_first(content)) or re.search(cues.WRITES, content)),
        is_output=is_output,
    )
    path = reason and (named or read or _named(everything, "", ""))
    if not reason or not (path or re.search(cues.SAYS_FILE, everything.lower())):
        return _change(content, said, everything, named) if kind == "settings" and not is_output else None
    # That some file was created further up does not make a change to one its whole content.
    about = said if re.search(cues.CHANGES, said.lower()) else everything
    is_whole = read or kind == "script" or re.search(f"{cues.SAVES}|{cues.CREATES}|{cues.REPLACES}", about.lower())
    is_fragment = not is_whole or bool(re.search(cues.CHANGES_FILE, said.lower()))
    is_part = bool(cues.IS_PART.weigh(lead=said.lower(), code=content, path=path, not_created=is_fragment))
    is_structured = fence.language in cues.STRUCTURED or path.rpartition(".")[2] in cues.STRUCTURED
    at_the_end = re.search(cues.APPENDS, said.lower()) or (
        re.search(cues.ADDS, said.lower()) and not (is_structured or re.search(cues.WITHIN, said.lower()))
    )
    if is_part and not (at_the_end and path and not re.search(cues.ELIDED, content)):
        return File(path, content, False, reason, by_hand=True)
    doubt = "" if named or not path else f"the text does not say outright that this is {path}"
    return File(path, content, is_part, reason, code.flaw or doubt)


def _change(content: str, said: str, everything: str, named: str) -> File | None:
    """Settings that the reader is told to put somewhere. Nothing is written, so less evidence will do."""
    reason = cues.IS_CHANGE.weigh(lead=said.lower(), passage=everything.lower()[-600:])
    return File(named, content, False, reason, by_hand=True) if reason else None


def _first(content: str) -> str:
    return next((row for row in content.split("\n") if row.strip() and not row.startswith("#")), "")


def _kind(content: str, language: str) -> Literal["script", "commands", "settings", "other"]:
    if content.startswith("#!"):
        return "script"
    if language in fences.SHELL_TAGS | fences.SESSION_TAGS:
        return "commands"
    first = _first(content)
    if language not in fences.PLAIN_TAGS:
        is_mistagged = first.startswith("$ ") or fences.is_mistagged(content)
        return "commands" if is_mistagged else "settings" if language in cues.SETTINGS_TAGS else "other"
    if prompt(first) or classify(first) == "command":
        return "commands"
    return "settings" if not language and classify(first) == "other" else "other"


def _may_be_whole(content: str, kind: str, said: str) -> bool:
    """Whether it can be all of the file that a command nearby reads."""
    is_fragment = cues.IS_PART.weigh(code=content) or (
        re.search(r"(?m)^(?:spec|metadata):", content) and "kind:" not in content
    )
    return kind != "commands" and not is_fragment and not re.search(cues.CHANGES, said.lower())


def _named(said: str, title: str, content: str) -> str:
    """The file that the text names last."""
    if "." not in said + title and "/" not in said and "file" not in said and not content.startswith(("#", "//")):
        return ""
    name = compiled(cues.FILE_NAME)
    quoted = [each for each in re.findall(r"`([^`]+)`", said) if name.fullmatch(each)]
    bare = re.findall(rf"(?<![\w./:`\\-])([\w./~-]+\.(?:{cues.SUFFIXES})|(?:Gem|Rake|Make|Docker)file)\b(?![`/])", said)
    commented = re.findall(r"\A(?:#|//) *(\S+)\n", content)
    return next((each for each in (title, *quoted[::-1], *bare[::-1], *commented) if name.fullmatch(each)), "")
