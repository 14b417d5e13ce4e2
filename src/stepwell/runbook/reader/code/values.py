"""The placeholders and example values in a page's commands."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from stepwell.runbook import placeholders
from stepwell.runbook.analyser import Analysed, Finder, Spans
from stepwell.runbook.program import Command, Slot
from stepwell.runbook.reader.code import scripts
from stepwell.runbook.reader.code.mentions import Mentions
from stepwell.runbook.reader.cues import values as cues
from stepwell.runbook.reader.cues.shapes import ANY_OPERAND, ECHO, NAMED_BY_PROSE, NOUNS, SHAPES, SHOWN_ABOVE, Shape
from stepwell.runbook.reader.cues.weighing import ENOUGH, Cue, Evidence, compiled
from stepwell.runbook.reader.markup.blocks import NO_SETTINGS, Settings
from stepwell.runbook.variables import input_key
from stepwell.shellsyntax.syntax import parse
from stepwell.shellsyntax.words import BLANK, ShellError

WORD = r"(?<![\w./@-])[\w./@-]*\w"
LITERAL = r"""'[^'\n]*'|"[^"$`\\\n]*"|[\w@%+=:,./-]*"""
ASSIGNS = rf"(\w+)=({LITERAL})(?=[ \t]|$)"
OPERAND = r"""(?<=[ =]["'])\w+(?: \w+){1,3}(?=["'])|(?<=[ ="'])(?<![=!]=)\w[\w.@:/-]*(?<![.:/-])(?=[\s"';)&]|$)"""
Candidates = tuple[Shape, list[tuple[int, int]]]


class Hints(NamedTuple):
    """What the text around a block says about its values."""

    is_example: bool = False
    told_to_replace: bool = False
    settings: Settings = NO_SETTINGS


class ValueFinder:
    """Follows one page from top to bottom, since a value is often known by what came before it."""

    def __init__(self, page: str = "") -> None:
        self._variables = {name for found in re.findall(r"\$\{?(\w+)|\b(\w+)=", page) for name in found}
        self._taken = set(
            map(input_key, [*self._variables, *re.findall(r"[<{\[.*] ?(\w[\w -]{0,30}?) ?[>}\]*]", page)])
        )
        self._has_foo = bool(re.search(r"\b(?:foo|alice)\b", page))
        self._mentions = Mentions(page)
        self._functions = set(re.findall(r"\bdef (\w+)", page))
        self._page = page
        self._filled: set[tuple[str, ...]] = set()  # the positions in which commands above have had a value
        self._in_output: set[str] = set()
        self._in_commands: set[str] = set()
        self._known: dict[str, Slot] = {}  # by their text
        self._counts: dict[str, int] = {}
        self._assigned: dict[str, str] = {}  # by variable, the first command to set it

    @cached_property
    def _code_variables(self) -> set[str]:
        return set(re.findall(r"\b(\w++)(?: ?[=|]|, \w+ ?[=|]|(?<=_id) in )", self._page))

    def enter_section(self) -> None:
        self._mentions.enter_section()

    def hear(self, plain: str) -> None:
        self._mentions.hear(plain)

    def see_output(self, text: str) -> None:
        """What a command above has spelled out is no news in the output."""
        self._in_output |= _words(text) - self._in_commands

    def finder(self, settings: Settings) -> Finder:
        """For the placeholders, which bash must not see."""

        def find(text: str) -> list[Slot]:
            slots = placeholders.bracketed(text)
            # "Replace `a` with `b`" may describe what the command does.
            named = self._mentions.to_replace
            words = [word for word, new in named.items() if word in text and not (new and new in text)]
            for word in words if not re.match(r"(?:export|read|unset)(?: [\w-]+)+$", text) else ():
                kind: Literal["placeholder", "example"] = "placeholder" if word.isupper() else "example"
                found = _occurrences(word, placeholders.masked(text, slots))
                slots = _ordered(
                    [*slots, *(Slot(word, *span, kind=kind, reason="the text says to replace it") for span in found)]
                )
            kept = [slot for slot in slots if not _is_fixed(text[slot.start : slot.end], settings)]
            return [slot._replace(noun=_noun(slot.name, text, slot.start)) for slot in kept]

        return find

    def in_command(self, analysed: Analysed, hints: Hints) -> Command:
        """The command with its examples and assignments, beside the placeholders that it has."""
        command = analysed.command
        text = placeholders.masked(
            command.text, _ordered([*command.slots, *(Slot("", *each) for each in analysed.comments)])
        )
        slots = self._examples(text, hints, analysed.quoted)
        self._filled.update(_position(text, slot.start) for slot in (*command.slots, *slots))
        if "=" in text:
            slots = [self._once(slot, text) for slot in _with_assignments(text, slots, hints.settings)]
        for name in command.sets:
            self._assigned.setdefault(name, command.text)
        self._in_commands |= _words(text) - self._in_output
        slots = [
            slot._replace(nested=any(start <= slot.start < end for start, end in analysed.reread)) for slot in slots
        ]
        return command._replace(slots=tuple(_ordered([*command.slots, *slots]))) if slots else command

    def in_text(self, text: str, hints: Hints, is_code: bool = False) -> tuple[Slot, ...]:
        """For a console's input, or a file."""
        slots = [each for each in self.finder(hints.settings)(text) if placeholders.is_blank_in_text(text, each)]
        slots = _ordered([*slots, *self._examples(placeholders.masked(text, slots), hints, None)])
        for found in compiled(cues.LOOKUP).finditer(placeholders.masked(text, slots)) if is_code else ():
            group = found.lastgroup or 0
            is_set = group == "unset" and found[group] in self._code_variables
            if BLANK not in found[group] and not is_set and not _is_fixed(found[group], hints.settings):
                slots.append(self._slot(text, *found.span(group), Shape(3, "it picks out one record", "", "")))
        return tuple(_ordered(slots))

    def in_script(self, script: Command, interpreter: str, hints: Hints) -> Command:
        slots = self.in_text(script.text, hints)
        return script._replace(slots=slots if scripts.is_shell(interpreter) else scripts.placed(script.text, slots))

    def _examples(self, text: str, hints: Hints, quoted: Spans | None) -> list[Slot]:
        """`quoted` is None for text that is not shell."""
        slots: list[Slot] = []
        for shape, spans in self._candidates(text, hints, quoted is not None):
            found, taken = [], [(slot.start, slot.end) for slot in slots] if spans else []
            for start, end in spans:
                word = text[start:end]
                if BLANK in word or placeholders.covers(taken, start) or _is_fixed(word, hints.settings):
                    continue
                if word in hints.settings.get("values", ()):
                    found.append(self._slot(text, start, end, Shape(3, "the author says so", "", "")))
                elif reason := self._weigh(shape, text, start, word, hints, quoted):
                    found.append(self._slot(text, start, end, shape._replace(reason=reason)))
            slots = _apart(slots, found) if found else slots
        return slots

    def _candidates(self, text: str, hints: Hints, is_shell: bool) -> Iterator[Candidates]:
        for word in hints.settings.get("values", ()):
            yield NAMED_BY_PROSE, _occurrences(word, text)
        for shape in SHAPES:
            if compiled(shape.gate).search(text):
                yield shape, [found.span() for found in compiled(shape.pattern).finditer(text)]
        if is_shell and (" --" in text or "=" in text):
            yield ECHO, [each.span(2) for each in compiled(cues.GIVEN).finditer(text) if _echoes(each[1], each[2])]
        for word in self._mentions.examples_in(text):
            yield NAMED_BY_PROSE, _occurrences(word, text, whole=word.isalpha())
        if self._in_output and "/" in text:
            paths = (each for each in re.finditer(WORD, text) if each[0].count("/") > 3)
            yield SHOWN_ABOVE, [each.span() for each in paths if each[0] in self._in_output]
        if is_shell or self._functions:
            # Weighing every word would be slow, and none is an example without one of these.
            is_open = hints.is_example or not is_shell
            words = compiled(OPERAND).finditer(text)
            seen = (each for each in words if is_open or each[0] in self._in_output or each[0] in self._known)
            yield ANY_OPERAND, [each.span() for each in seen]

    def _weigh(self, shape: Shape, text: str, start: int, word: str, hints: Hints, quoted: Spans | None) -> str:
        before = re.split(r"(?<!\\)\n|[|;&]|\$\(", text[max(0, start - 200) : start])[-1].lstrip()
        is_quoted = quoted is None or placeholders.covers(quoted, start)
        if quoted and re.fullmatch(r"(?:export )?\w+=[\"']", before) and text.startswith(before[-1], start + len(word)):
            is_quoted = False  # NAME="word" is NAME=word
        # A plain word, or a small number, may mean something else the next time.
        is_known = word in self._known and not (shape is ANY_OPERAND and word.isalnum() and len(word) < 6)
        is_any = shape is ANY_OPERAND
        is_folder = text.startswith("/", start + len(word))
        in_output = word in self._in_output and len(word) > 3 and (not shape.is_word or shape is SHOWN_ABOVE or is_any)
        call = re.match(r"(\w+)\(.*['\"]$", before) if quoted is None else None
        is_last = is_any and hints.is_example and len(text.rstrip(f"'\" \n{BLANK}")) == start + len(word)
        found = cues.EXAMPLE.find(
            Cue(max(shape.weight, ENOUGH * is_known), shape.reason),
            before=before,
            before_folder=before if is_folder and shape.kind == "example" and not (is_known or in_output) else "",
            any_word=word,
            last_operand=before + word if is_last else "",
            in_output=in_output,
            in_example=hints.is_example and not (word.isdigit() and len(word) < 5) and not (is_any and in_output),
            told_to_replace=hints.told_to_replace and not is_any,
            filled_above=before.count(" ") > 1 and _position(text, start) in self._filled,
            in_company=shape.is_word and shape.weight == 2 and _has_company(shape, text, start),
            is_assigned=quoted is None and shape.is_phrase and word.partition(".")[0] in self._code_variables,
            is_argument=bool(call and call[1] in self._functions),
            is_spoken_of=word in self._mentions.numbered
            and 0 < shape.weight < ENOUGH
            and not (hints.is_example or in_output),
            is_round=word.isdecimal() and len(word) < 20 and _is_round(int(word)),
            page_has_foo=self._has_foo and word in ("bar", "bob"),
            before_variable=before if self._is_variable(word) else "",
            is_program=quoted is not None and not is_quoted and before in ("", "sudo ") and shape.noun != "path",
            **(_as_word(shape, before, word, is_quoted, quoted is not None) if shape.is_word and not is_known else {}),
        )
        return (found.reason or shape.reason) if found else ""

    def _is_variable(self, word: str) -> bool:
        return word in self._variables and word.isupper()

    def _slot(self, text: str, start: int, end: int, shape: Shape) -> Slot:
        """Two texts never share a name, and so never a value."""
        word = text[start:end]
        if word not in self._known:
            noun = _noun(word, text, start) if shape.noun in ("", "name", "id") else ""
            name = (noun or shape.noun) if shape.noun else word.strip("%") if word.isupper() else input_key(word)[:40]
            if not self._is_variable(word):  # a bare POD_NAME is what $POD_NAME is
                name = self._unique(name if name[0].isalpha() else noun or "value")
            self._known[word] = Slot(name, 0, 0, kind=shape.kind, reason=shape.reason, noun=noun or shape.noun)
        return self._known[word]._replace(start=start, end=end)

    def _once(self, slot: Slot, text: str) -> Slot:
        """After `NODE=a1`, the `NODE=b2` further down must not be filled with the value that NODE has by then."""
        is_again = slot.kind != "assignment" and not text.startswith(self._assigned.get(slot.name, text))
        return slot._replace(name=self._unique(slot.name)) if is_again else slot

    def _unique(self, stem: str) -> str:
        name = stem
        while input_key(name) in self._taken:
            self._counts[stem] = self._counts.get(stem, 1) + 1
            name = f"{stem}_{self._counts[stem]}"
        self._taken.add(input_key(name))
        return name


def _echoes(label: str, value: str) -> bool:
    """As in `--password pass` and `DEST_HOST=destination-host`: each of its words is the label's, or short for one."""
    ours, theirs = (re.split("[-_]", each.lower()) for each in (value, label))
    if not re.fullmatch(NOUNS, theirs[-1]) or (len(ours) == 1 and not theirs[-1].startswith(ours[0])):
        return False
    return all(any(a[:4] == b[:4] and (a.startswith(b) or b.startswith(a)) for b in theirs) for a in ours)


def _has_company(shape: Shape, text: str, start: int) -> bool:
    return len(compiled(shape.pattern).findall(text[max(0, start - 100) : start + 100])) > 1


def _words(text: str) -> set[str]:
    return {*re.findall(WORD, text), *re.findall(r"(?<![\w.-])[\w.-]*\w", text)}


def _as_word(shape: Shape, before: str, word: str, is_quoted: bool, is_shell: bool) -> dict[str, Evidence]:
    """The evidence on whether it is only a word that the program knows, or searches for."""
    phrase, is_light = before + word, shape.weight < 4
    is_guess = is_light and shape not in (NAMED_BY_PROSE, ANY_OPERAND)
    return {
        "word": word,
        "phrase": phrase,
        "word_before": "" if shape is ANY_OPERAND else before,
        "operand_phrase": phrase if shape is ANY_OPERAND else "",
        "capitals_phrase": phrase if word.isalpha() and word.isupper() else "",
        "lower_before": before if is_light and not word.isupper() else "",
        "quoted_word": word if is_quoted else "",
        "quoted_lower": is_quoted and is_guess and not (word.isupper() if is_shell else shape.is_phrase),
    }


def _position(text: str, start: int) -> tuple[str, ...]:
    """The program and the two words before."""
    return (*text[:80].split()[:1], *text[max(0, start - 80) : start].rstrip("'\"").split()[-2:])


def _is_round(number: int) -> bool:
    """In tens or in twos, as sizes and limits are."""
    return number >= 10_000 and (number % 100 == 0 or number % 1024 in (0, 1023))


def _occurrences(word: str, text: str, whole: bool = False) -> list[tuple[int, int]]:
    """Unless `whole`, it may be a part of a hyphenated name."""
    joined = "-" if whole else ""
    pattern = rf"(?<![\w${joined}])(?<!\$\{{){re.escape(word)}(?![\w={joined}])"
    return [found.span() for found in re.finditer(pattern, text)]


def _ordered(slots: Iterable[Slot]) -> list[Slot]:
    return sorted(slots, key=lambda slot: slot.start)


def _apart(slots: Sequence[Slot], more: Iterable[Slot]) -> list[Slot]:
    """The slots, and those others that overlap none."""
    found: list[Slot] = []
    for is_new, slot in sorted(
        [*((False, each) for each in slots), *((True, each) for each in more)],
        key=lambda each: (each[1].start, each[0]),
    ):
        if found and slot.start < found[-1].end:
            found[-1] = found[-1] if is_new else slot
        else:
            found.append(slot)
    return found


def _is_fixed(word: str, settings: Settings) -> bool:
    fixed = settings.get("fixed", ())
    return word in fixed or ("*" in fixed and word not in settings.get("values", ()))


def _noun(name: str, text: str, start: int) -> str:
    """From its own words, or else from the word before it: `logs X` is a pod's, and `kill X` a pid."""
    own = [word for word in re.findall(r"[a-z]+", name.lower()) if re.fullmatch(NOUNS, word)]
    if specific := [word for word in own if word not in ("name", "names", "value", "string")]:
        return str(specific[0])
    before = text[max(0, start - 80) : start].lower()
    for pattern, noun in cues.NOUN_BEFORE.items():
        if found := compiled(pattern).search(before):
            return noun or found[1]
    return ""


def _with_assignments(text: str, slots: list[Slot], settings: Settings) -> list[Slot]:
    """In a command that only assigns, each literal is a slot named after its variable."""
    prompts = settings.get("promptEnv")
    if prompts and (
        message := re.fullmatch(r"export (\w+)=((?:[A-Za-z][^\s'\"$`=]*(?: [^\s'\"$`=]+)*)|\"\"|''|)", text)
    ):
        return [Slot(message[1], *message.span(2), reason="promptEnv says to ask for it")]
    start = re.match(r"(?:(?:export|readonly|declare -x) +)?", text)
    assert start
    if not re.fullmatch(rf"(?:{ASSIGNS}[ \t]*)+", text[start.end() :].rstrip(f"{BLANK} ")):
        return _apart(slots, _assigned_values(text))
    found = []
    for assignment in re.finditer(ASSIGNS, text):
        first, last = assignment.span(2)
        first, last = (first + 1, last - 1) if assignment[2][:1] in ("'", '"') else (first, last)
        if first == last or BLANK in assignment[2]:
            continue
        slot = Slot(assignment[1], first, last, kind="assignment", noun=_noun(assignment[1], "", 0))
        inside = [each for each in slots if first <= each.start < last]
        if prompts and start[0]:
            slot = slot._replace(kind="example", reason="promptEnv says to ask for it")
        elif inside and (prompts is None or inside[0].kind == "placeholder"):
            is_whole = (inside[0].start, inside[0].end) == (first, last)
            slot = slot._replace(kind=inside[0].kind if is_whole else "example", reason=inside[0].reason)
        found.append(slot)
    return _apart(found, slots)


def _assigned_values(text: str) -> Iterator[Slot]:
    """As in `ENV=live deploy` or `ENV=$(cat f)`. A loop's or a function's are its own, and so is `n=$((n + 1))`."""
    try:
        lines = [line for line in parse(text) if not line.compound and not line.functions]
    except ShellError:
        return
    for name, value in (each for line in lines for each in line.assignments):
        if value is None or not text.endswith(f"{name}=", 0, value.start):
            continue
        source = text[value.start : value.end]
        is_literal = re.fullmatch(LITERAL, source)
        if is_literal or (source[0] != "(" and name not in re.findall(r"\w+", source)):
            quotes = bool(is_literal) and source.startswith(("'", '"'))
            if len(source) > 2 * quotes and BLANK not in source:
                yield Slot(name, value.start + quotes, value.end - quotes, kind="assignment")


def texts(commands: Iterable[Command]) -> tuple[str, ...]:
    """What is offered for replacement, as it stands."""
    found = (each.text[slot.start : slot.end] for each in commands for slot in each.slots if slot.kind != "assignment")
    return tuple(dict.fromkeys(found))
