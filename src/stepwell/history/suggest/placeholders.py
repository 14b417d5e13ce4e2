"""Puts a page's placeholders back into a command that a person typed, in place of one run's values and secrets."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher

from stepwell.engine.text import SECRET_MARK
from stepwell.runbook.analysis import input_key, steps_of
from stepwell.runbook.program import Command, Program
from stepwell.runbook.variables import commands_of
from stepwell.store.events import SecretUsed

# While a command is compared with the page's, each placeholder is one character from a private plane of Unicode.
FIRST_MARK = 0xF0000
MARK = "[\U000f0000-\U000ffffd]"
SECRET = rf"{re.escape(SECRET_MARK)}([^\]:~]+)(?:~\w+)?\]"
VARIABLE = r"\$(?:[A-Za-z_]\w*|\{[A-Za-z_]\w*\})"
WORD = r"""(?:'[^'\n]*'|"[^"\n]*"|[^\s|;&<>()])+|\S"""
# A piece of what may be a value, and is no code.
LITERAL = r"""'[^'\n]*'|"[^"$`\n]*"|[^\s|;&<>()$`'"*\\]"""
TOO_COMMON = r"\d{1,3}|.|true|false|yes|no"  # to be taken for a value wherever it stands


class Placeholders:
    def __init__(self, program: Program, secrets: Mapping[str, SecretUsed]) -> None:
        commands = [command for _, step in steps_of(program) for command in commands_of(step)]
        self._secrets = secrets
        self._slots = dict(reversed([*_slots(commands)]))
        self._variables = {name for each in commands for name in each.reads} | {
            each.name for each in program.inputs if each.kind == "declared"
        }
        self._labels: list[str] = []

    def restore(self, typed: str, originals: Sequence[Command], values: Mapping[str, str], shell: bool = True) -> str:
        """`originals` are the commands that it was typed over, and `values` has the names of variables by value."""
        slots = self._slots | dict(_slots(originals))
        old, new = (self._marked(text, slots) for text in ("\n".join(each.text for each in originals), typed))
        for value in sorted(filter(str.strip, values), key=len, reverse=True):
            name = values[value]
            label = slots.get(input_key(name)) if name[0] == "<" or name not in self._variables else f"${name}"
            if label and not re.fullmatch(TOO_COMMON, value, re.IGNORECASE):
                new = _replaced(new, value, self._mark(label), frozenset(old.split()))
        new = re.sub(SECRET, lambda found: self._mark(self._for_secret(found[1])), _aligned(old, new))
        return self._unmarked(new, typed, shell).replace(f"{SECRET_MARK}:", SECRET_MARK)

    def _marked(self, text: str, slots: Mapping[str, str]) -> str:
        for label in sorted(slots.values(), key=len, reverse=True):
            text = re.sub(_whole(label), self._mark(label), text)
        # A variable in single quotes is not this shell's.
        return re.sub(rf"""(\\.|"[^"]*")|'[^']*'|({VARIABLE})""", self._mark_variables, text)

    def _mark_variables(self, found: re.Match[str]) -> str:
        if found[0][0] in "'\\":
            return found[0]
        return re.sub(rf"(?<!\\){VARIABLE}", lambda variable: self._mark(variable[0]), found[0])

    def _mark(self, label: str) -> str:
        """`$a` and `${a}` have a mark each, so that each comes back as it was written."""
        if label not in self._labels:
            self._labels.append(label)
        return chr(FIRST_MARK + self._labels.index(label))

    def _unmarked(self, text: str, typed: str, shell: bool) -> str:
        def spelled(found: re.Match[str]) -> str:
            label = self._labels[ord(found[0]) - FIRST_MARK]
            joins = re.fullmatch(r"\$\w+", label) and (not shell or re.match(r"\w", found.string[found.end() :]))
            return f"${{{label[1:]}}}" if joins else label

        def requoted(found: re.Match[str]) -> str:
            if found[0][0] != "'" or not shell:
                return found[0]
            opened = re.sub(MARK, lambda mark: f"'\"{mark[0]}\"'" if spelled(mark)[0] == "$" else mark[0], found[0])
            return re.sub("^''(?=\")|(?<=\")''$", "", opened)

        if re.search(MARK, typed):  # its own characters could not be told from ours
            return typed
        return re.sub(MARK, spelled, re.sub(r"""\\.|"(?:\\.|[^"\\])*"|'[^']*'""", requoted, text))

    def _for_secret(self, label: str) -> str:
        secret = self._secrets.get(label)
        if secret and secret.origin in ("environment", "step") and not secret.field:
            return f"${secret.name}"
        return f"<{input_key(label.partition('.')[0]).replace('_', '-')}>"


def _slots(commands: Sequence[Command]) -> Iterator[tuple[str, str]]:
    """Each placeholder and example as the page writes it, by its input's key."""
    for command in commands:
        for slot in command.slots:
            if slot.kind != "assignment":
                yield input_key(slot.name), command.text[slot.start : slot.end]


def _whole(text: str) -> str:
    """A pattern for it where it is not part of a longer name or number."""
    return "(?<![^\\W_])" * text[0].isalnum() + re.escape(text) + "(?![^\\W_])" * text[-1].isalnum()


def _replaced(text: str, value: str, mark: str, pages_words: frozenset[str]) -> str:
    """The page's own words stay, and so do options and a line's program, even where they spell the value."""

    def replace(found: re.Match[str]) -> str:
        before, after = found.string[: found.start()], found.string[found.end() :]
        lead, rest = re.split(r"\s", before)[-1], re.split(r"\s", after)[0]
        is_program = not rest and not before.rpartition("\n")[2].strip() and not before.rstrip().endswith("\\")
        is_part = re.fullmatch(r"--?[\w-]*", lead) or lead.endswith(SECRET_MARK)
        return found[0] if is_program or is_part or lead + value + rest in pages_words else mark

    return re.sub(_whole(value), replace, text)


def _aligned(old: str, new: str) -> str:
    """A placeholder that was typed over goes back where it stood, although the run never knew that value as its."""
    theirs, spans = re.findall(WORD, old), [found.span() for found in re.finditer(WORD, new)]
    words = [new[start:end] for start, end in spans]
    restored: dict[int, str] = {}
    for _, i, j, k, m in SequenceMatcher(None, theirs, words, autojunk=False).get_opcodes():
        for index in range(i, j):
            if any(mark not in new for mark in re.findall(MARK, theirs[index])):
                free = [at for at in range(k, m) if at not in restored]
                same_place = [k + index - i] if j - i == m - k else []
                if (at := _filling(theirs[index], words, same_place or free)) is not None:
                    restored[at] = theirs[index]
    for at in sorted(restored, reverse=True):
        new = new[: spans[at][0]] + restored[at] + new[spans[at][1] :]
    return new


def _filling(word: str, words: Sequence[str], places: Sequence[int]) -> int | None:
    """Which of these words is that one with its placeholders filled in."""
    bare = word.strip('"') if re.fullmatch(f'"{MARK}"', word) else word
    pattern = re.sub(MARK, lambda mark: f"(?:{mark[0]}|(?!-)(?:(?!{MARK})(?:{LITERAL}))+?)", re.escape(bare))
    fitting = []
    for at in places:
        if words[at] in "|;&(":
            break
        if len(words[at]) < 500 and re.fullmatch(pattern, words[at]) and (len(bare) > 1 or "=" not in words[at]):
            fitting.append(at)
    # What follows an option is likelier to be that option's.
    return next((at for at in fitting if not words[at - 1].startswith("-")), fitting[-1] if fitting else None)
