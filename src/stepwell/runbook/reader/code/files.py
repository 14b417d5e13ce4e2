"""The decision about a block that the page may want saved as a file."""

import re
from collections.abc import Sequence
from textwrap import dedent
from typing import NamedTuple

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
READS = r"(?:-f|--filename|--values|--file|--config|<|@|\bbash|\bsh|\bpython3?|\+x|(?<!\S)\./)[ =]?([\w./-]+\.(\w+))\b"
NEARBY = 40  # lines between a block and the command that reads it


class File(NamedTuple):
    path: str
    content: str
    append: bool
    reason: str
    doubt: str = ""
    merge: bool = False  # it is a part of the file, whose place only a person can find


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
    if fence.annotated or fence.language in ("diff", "mermaid", "output", "log") or not passage:
        return None
    said = " ".join(each.plain for each in lead[-3:])
    first = next((row for row in content.split("\n") if row.strip() and not row.startswith("#")), "")
    is_script = content.startswith("#!")
    may_be_shell = fence.language in fences.SHELL_TAGS | fences.SESSION_TAGS | fences.PLAIN_TAGS
    is_commands = (
        not is_script and may_be_shell and (fence.language not in fences.PLAIN_TAGS or classify(first) == "command")
    )
    named = _named(said, fence.title, content)
    read = "" if is_commands or _is_fragment(content) else readers.near(code, fence.language or "sh" * is_script)
    is_settings = fence.language in cues.SETTINGS_TAGS or (
        may_be_shell and not is_commands and not fence.language and classify(first) == "other"
    )
    reason = cues.IS_FILE.weigh(
        lead=said.lower(),
        passage=" ".join(each.plain for each in passage[: len(passage) - len(lead[-3:])]).lower()[-2000:],
        lead_of_commands=said.lower() if is_commands else "",
        lead_of_settings=said.lower() if is_settings else "",
        no_order=not is_imperative(said.lower())
        and not read
        and not re.search(r"(?i)\bby \w+ing\b|^in `|\bcreat", said + passage[0].plain),
        is_named=bool(named),
        is_read=bool(read),
        is_script=is_script
        or (bool(read) and bool(re.search(r"(?i)\b(?:script|create|save)\b", said + passage[0].plain))),
        is_commands=is_commands,
        writes_it=may_be_shell
        and not is_script
        and bool(prompt(first) or (re.search(cues.WRITES, content) and classify(first) == "command")),
        is_output=bool(lead and LABELS_OUTPUT.of(lead[-1])),
    )
    if not reason:
        return None
    path = named or read or _named(" ".join(each.plain for each in passage), "", "")
    everything = " ".join(each.plain for each in passage).lower()[-2000:]
    is_whole = read or is_script or re.search(rf"{cues.SAVES}|{cues.CREATES}|\bcontents?\b", everything)
    append = bool(cues.IS_PART.weigh(lead=said.lower(), code=content, path=path, not_created=not is_whole))
    doubt = "" if named or not path else f"the text does not say outright that this is {path}"
    is_structured = fence.language in cues.STRUCTURED or path.rpartition(".")[2] in cues.STRUCTURED
    merge = append and (is_structured or not re.search(cues.ADDS, said.lower()))
    return File(path, content, append, reason, code.flaw or doubt, merge)


def _is_fragment(content: str) -> bool:
    return bool(cues.IS_PART.weigh(code=content))


def _named(said: str, title: str, content: str) -> str:
    """The file that the text names last."""
    if "." not in said + title and "/" not in said and "file" not in said and not content.startswith(("#", "//")):
        return ""
    name = compiled(cues.FILE_NAME)
    quoted = [each for each in re.findall(r"`([^`]+)`", said) if name.fullmatch(each)]
    bare = re.findall(rf"(?<![\w./:`\\-])([\w./~-]+\.(?:{cues.SUFFIXES})|(?:Gem|Rake|Make|Docker)file)\b(?![`/])", said)
    commented = re.findall(r"\A(?:#|//) *(\S+)\n", content)
    return next((each for each in (title, *quoted[::-1], *bare[::-1], *commented) if name.fullmatch(each)), "")
