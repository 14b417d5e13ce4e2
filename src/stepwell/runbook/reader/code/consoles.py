"""What in a block is typed into a console, such as psql or Rails', and what into the shell that opens it."""

import re
from collections.abc import Collection, Iterator
from itertools import dropwhile
from textwrap import dedent
from typing import Literal, NamedTuple

from stepwell.runbook.analyser import Analysed, Analyser
from stepwell.runbook.program import Slot
from stepwell.runbook.reader.code import fences
from stepwell.runbook.reader.code.command_detection import classify, has_shell_features
from stepwell.runbook.reader.code.fences import Verdict
from stepwell.runbook.reader.code.prompts import prompt
from stepwell.runbook.reader.code.transcript import Piece
from stepwell.runbook.reader.code.values import Hints
from stepwell.runbook.reader.cues import code as cues
from stepwell.runbook.reader.cues import sentences
from stepwell.runbook.reader.cues.grammar import is_imperative
from stepwell.runbook.reader.cues.weighing import compiled
from stepwell.runbook.reader.markup.attributes import Fence
from stepwell.runbook.reader.markup.blocks import Code
from stepwell.runbook.reader.markup.sentences import Sentence
from stepwell.shellsyntax.consoles import LEAVES, Unfinished, syntax

GENERAL_TAGS = fences.SHELL_TAGS | fences.SESSION_TAGS | fences.PLAIN_TAGS
SCRIPT_TAGS = {"python": "python", "py": "python", "python3": "python", "js": "mongo", "javascript": "mongo"}
RULE = r"\s*(?:[-+]*-\+-[-+]*|\+-+\+|-{3,}|-\[ RECORD.*|\*+ \d+\. row \*+)\s*$"  # under or over the head of a table
RESULT = r"\s*(?:=> |\(\d+ rows?\)|\d+ rows? in set|Query OK|(?:INSERT \d+|UPDATE|DELETE) \d+$)"
SQL_END = r"(?:;|\\[gG]\w*)\s*(?:(?:--|#).*)?$"
REFERENCE = r"""(?<![\w$])\$\{(\w+)\}|(?<![\w$"])\$([A-Za-z_]\w*+)(?!\$)"""
LOOK_BACK = 60  # rows


class Context(NamedTuple):
    lead: Sentence | None
    open_console: str = ""  # the language of the one that an earlier step opened
    named: Collection[str] = ()  # the languages of those that the page speaks of
    opened: Collection[str] = ()  # and of those that it has opened, in any section
    last_console: str = ""  # the one that an `exit` would leave, even if an earlier section opened it


def named_in(text: str) -> list[str]:
    return [language for language, pattern in cues.NAMES.items() if compiled(pattern).search(text)]


def opened_by(analysed: Analysed, named: Collection[str] = ()) -> str:
    """The language of the console that the command leaves open, if any. `named` are those of `console=` attributes."""
    text = analysed.command.text
    if analysed.command.console or analysed.command.opens_shell:
        return analysed.command.console
    if own := next(
        (name for name in named if re.search(rf"(?:^|[\s/]){re.escape(name)}(?![\w.-])(?!.* -[ce] )", text)), ""
    ):
        return own if own not in cues.OPENERS and not re.search(r"[|<]", text) else ""
    if not re.search(r"sql|rail|redis|shell|console", text) or not compiled(cues.OWN_CONSOLES).search(text):
        return ""
    return next((name for name, pattern in cues.OPENERS.items() if compiled(pattern).search(text)), "")


def split(code: Code, fence: Fence, context: Context) -> Iterator[Code | Verdict]:
    """The block's parts in order: what is for a console as a verdict, and the rest still to be judged."""
    rows, said = dedent(code.text).rstrip("\n").split("\n"), fence.attributes.get("console", "")
    tagged = cues.CONSOLE_TAGS.get(fence.language) or SCRIPT_TAGS.get(fence.language, "")
    # A bare > is the prompt of whichever console is meant.
    bare = (tagged or context.open_console or "".join(_named_by(context.lead)[:1])) if rows[0].startswith("> ") else ""
    is_for_others = not (said or tagged or fence.language in GENERAL_TAGS)
    given = {key for key, value in fence.attributes.items() if value}
    said = said or (tagged if "run" in given and fence.language in cues.CONSOLE_TAGS else "")
    if is_for_others or {"ignore", "interpreter"} & given or ("run" in given and not said):
        yield code
    elif context.last_console and LEAVES.fullmatch(rows[0].strip()):
        yield from _typed(code, [Piece(0, rows[0], "other")], context.last_console, context, said=True)
        yield _part(code, rows, 1, len(rows))
    elif (
        not said
        and any(_console_prompt(row, bare, context) for row in rows)
        and not re.search(r"<<-?\W?[A-Z]", code.text)
    ):
        yield from _transcript(code, rows, context, bare)
    elif language := said or _language(rows, tagged, fence, context):
        yield from _typed(
            code, list(_statements(rows, 0, language)), language, context, said=bool(said), tagged=bool(tagged)
        )
    elif (opener := _opener(rows)) and fence.language in GENERAL_TAGS:
        at, language = opener
        end = next((row for row in range(at + 1, len(rows)) if LEAVES.fullmatch(rows[row].strip())), len(rows))
        yield _part(code, rows, 0, at + 1)
        pieces = list(_statements(rows[: end + 1], at + 1, language))
        yield from _typed(code, pieces, language, context._replace(open_console=language))
        yield _part(code, rows, end + 1, len(rows))
    else:
        yield code


def inline(sentence: Sentence, context: Context, following: str) -> Iterator[Verdict]:
    """Whole statements in a sentence that says to run them, or that holds nothing else.

    One that introduces the block `following` can only leave the console on the way.
    """
    for mark in re.finditer(
        r"(?i)(?:^|\b(?P<verb>run|execute|type|enter)|\b(?:running|typing|with|using)|:) ?(<code\d+>)", sentence.shape
    ):
        token, open_console = sentence.token(mark[2]), context.open_console
        language = next((name for name, pattern in cues.STATEMENTS.items() if compiled(pattern).match(token.text)), "")
        is_whole = re.search(r"\(.*\)|;$|(?i:\s(?:from|to)\s)|^\\", token.text) and (
            language == "sql" or language in (open_console, *context.named)
        )
        is_order = bool(mark["verb"]) and is_imperative(sentence.shape.lower())
        if context.last_console and LEAVES.fullmatch(token.text):
            language, is_whole, is_order = context.last_console, True, True
        elif open_console and is_order and _is_input(token.text, open_console):
            language, is_whole = open_console, True
        if following and (not LEAVES.fullmatch(token.text) or token.text == following.strip()):
            continue
        if is_whole and language and not sentences.FORBIDS.of(sentence):
            reason = (
                f"{language} for a console: {'its sentence says to run it' if is_order else 'it is a whole statement'}"
            )
            yield Verdict(
                "run" if is_order else "ask", reason, [Piece(0, token.text, "other")], token.line, language=language
            )


def claimed(verdict: Verdict, context: Context) -> Verdict:
    """Code in a sentence that was taken for shell, if it is for a console."""
    leaves = LEAVES.fullmatch(text := verdict.pieces[0].text)
    shaped = next((name for name, pattern in cues.STATEMENTS.items() if compiled(pattern).match(text)), "")
    is_statement = shaped in context.opened or (shaped == "sql" and text.endswith(";") and classify(text) != "command")
    language = context.last_console if leaves else shaped if is_statement else context.open_console
    if verdict.language or not language or not (leaves or _is_input(text, language)):
        return verdict
    is_sure = verdict.decision == "run" or verdict.reason.startswith("not valid shell")
    return Verdict(
        "run" if is_sure else "ask",
        f"{language} for a console: its sentence gives it",
        verdict.pieces,
        verdict.line,
        language=language,
    )


def slots_of(text: str, language: str, found: tuple[Slot, ...], hints: Hints) -> tuple[Slot, ...]:
    """In SQL and for Redis, `$name` is a placeholder too. In the other languages it may well be their own."""
    slots, fixed = list(found), hints.settings.get("fixed", ())
    if language == "sql" and not (hints.is_example or hints.told_to_replace or "values" in hints.settings):
        # `id = 1` is as likely the one row of a table of settings.
        slots = [slot for slot in slots if slot.kind != "example" or slot.end - slot.start > 1]
    for each in re.finditer(REFERENCE, text) if language in ("sql", "redis") and "$" in text else ():
        is_template = re.search(r"\{\{-? *$", text[max(each.start() - 9, 0) : each.start()])  # {{ $labels.pod }}
        if each[0] not in fixed and "*" not in fixed and not is_template:
            slots = [slot for slot in slots if slot.end <= each.start() or each.end() <= slot.start]
            slots.append(Slot(each[1] or each[2], *each.span()))
    return tuple(sorted(slots, key=lambda slot: slot.start))


def _is_input(text: str, language: str) -> bool:
    """Whether a line is for this console, which is open, and not for the shell."""
    if language in cues.STATEMENTS and compiled(cues.STATEMENTS[language]).match(text):
        return True
    return language != "sql" and classify(text) != "command" and not re.search(r"^[./~$]|\s--?[A-Za-z]", text)


def _part(code: Code, rows: list[str], start: int, end: int) -> Code:
    return code._replace(text="\n".join(rows[start:end]), line=code.line + start)


def _named_by(lead: Sentence | None) -> list[str]:
    return named_in(lead.plain.lower()) if lead else []


def _console_prompt(row: str, bare: str, context: Context) -> tuple[str, int] | None:
    if bare and row.startswith("> "):
        return bare, 2
    if context.open_console == "mongo" and (found := re.match(r"(?:\S+ \[[\w: ]+\] )?[\w-]+> ", row)):
        return "mongo", found.end()
    if ">" in row[:80] or "=" in row[:80] or row.startswith("In ["):
        for language, pattern in cues.PROMPTS.items():
            if found := compiled(rf"\s*(?:{pattern}) *").match(row):
                return language, found.end()
    return None


def _transcript(code: Code, rows: list[str], context: Context, bare: str) -> Iterator[Code | Verdict]:
    start, language, unfinished = 0, "", False
    pieces: list[Piece] = []
    for at, row in enumerate(rows):
        if found := _console_prompt(row, bare, context):
            if not language:
                yield _part(code, rows, start, at)
            language, typed = found[0], row[found[1] :]
            pieces += [Piece(at, typed, "other")] if typed.strip() else []
        elif language and (shell := prompt(row)) and not shell.foreign and not shell.doubtful:
            yield from _typed(code, pieces, language, context, prompted=True)
            start, language, pieces = at, "", []
        elif language and (more := compiled(cues.CONTINUATION).match(row)) and pieces and pieces[-1].row == at - 1:
            pieces.append(Piece(at, row[more.end() :], "other"))
        elif unfinished and row.strip() and not any(re.match(RULE, each) for each in rows[at : at + 2]):
            pieces.append(Piece(at, row, "other"))
        if row.strip():
            unfinished = language == "sql" and bool(pieces) and pieces[-1].row == at and not _is_ended(pieces)
    if language:
        yield from _typed(code, pieces, language, context, prompted=True)
    else:
        yield _part(code, rows, start, len(rows))


def _is_ended(pieces: list[Piece]) -> bool:
    """Whether the SQL so far is whole, so that what follows may be its output."""
    text = "\n".join(piece.text for piece in pieces[-LOOK_BACK:])
    try:
        statements = syntax("sql").split(text)
    except Unfinished:
        return len(pieces) > LOOK_BACK and bool(re.search(SQL_END, text))
    return not statements or bool(
        re.search(
            SQL_END + r"|(?:^|\n)\s*(?:[\\.]|(?i:use|status|exit|quit)\b).*$",
            text[statements[-1].start : statements[-1].end],
        )
    )


def _language(rows: list[str], tagged: str, fence: Fence, context: Context) -> str:
    """Of a block that holds nothing but a console's input."""
    text = "\n".join(row for row in rows[:40] if not re.match(r"\s*(?:#|--|//|$)", row)).lstrip()
    first = text.partition("\n")[0]
    shaped = next((name for name, pattern in cues.STATEMENTS.items() if compiled(pattern).match(text)), "")
    named = _named_by(context.lead)
    if fence.language in SCRIPT_TAGS:
        is_meant = tagged in (shaped, *named, *context.opened) and not fence.annotated
        return tagged if is_meant or tagged == context.open_console else ""
    is_redis = "redis" in (tagged, context.open_console) and fence.language not in fences.SHELL_TAGS
    if is_redis and compiled(cues.REDIS_COMMAND).match(first):
        return "redis"
    if first and tagged in context.opened and not prompt(first) and not Analyser().whole(first).command.console:
        return "" if fences.is_mistagged(text) and has_shell_features(first) else tagged
    if not first or prompt(first) or (classify(first) == "command" and not (shaped and tagged)):
        return ""
    if tagged or shaped:
        return tagged or shaped
    is_typed = not has_shell_features(first) and not sentences.SUGGESTS_OUTPUT.of(context.lead)
    return (
        next(filter(None, [context.open_console, *named]), "")
        if is_typed and re.match(r"[\w\\]|\.[a-z]", first)
        else ""
    )


def _opener(rows: list[str]) -> tuple[int, str] | None:
    """The row of a command that opens a console, if what follows it is typed there."""
    for at, row in enumerate(rows[:-1]):
        found = prompt(row)
        typed = row[found.length :] if found else row
        if any(compiled(pattern).search(typed) for pattern in cues.OPENERS.values()) and not typed.endswith("\\"):
            rest = "\n".join(rows[at + 1 : at + 10]).strip()
            language = "" if not rest or "<<" in "".join(rows[:at]) else opened_by(Analyser().whole(typed.strip()))
            is_statement = language in cues.STATEMENTS and compiled(cues.STATEMENTS[language]).match(rest)
            first = rest.partition("\n")[0]
            if language and (
                is_statement or not (found or prompt(first) or first[:1] == "#" or classify(first) == "command")
            ):
                return at, language
    return None


def _statements(rows: list[str], start: int, language: str) -> Iterator[Piece]:
    """Without the results that are shown between them. No line is ever taken out of the middle of one."""
    pieces: list[Piece] = []
    in_table = False
    for at in range(start, len(rows)):
        row = rows[at]
        is_comment = bool(re.match(r"\s*--(?!-*\+)", row)) and not in_table
        begins_table = language == "sql" and not is_comment and any(re.match(RULE, each) for each in rows[at : at + 2])
        if in_table or begins_table or re.match(RESULT, row):
            is_output = (
                language != "sql"
                or in_table
                or _is_ended(pieces)
                or bool(re.search(r"-\+|\+-", "".join(rows[at : at + 2])))
            )
            is_statement = bool(re.search(SQL_END, row) or compiled(cues.SQL_VERB).match(row)) and not re.match(
                RESULT, row
            )
            in_table = (
                is_output and bool(row.strip()) and not is_statement and language == "sql" and not re.match(RESULT, row)
            )
            if is_output and not is_statement:
                continue
        pieces.append(Piece(at, row, "other"))
    while pieces and not pieces[-1].text.strip():
        pieces.pop()
    yield from pieces


def _typed(
    code: Code,
    pieces: list[Piece],
    language: str,
    context: Context,
    *,
    prompted: bool = False,
    said: bool = False,
    tagged: bool = False,
) -> Iterator[Verdict]:
    pieces = list(dropwhile(lambda piece: re.match(r"\s*(?:#|--(?: |-|$)|$)", piece.text), pieces))
    if not pieces:
        return
    lead, text = context.lead, "\n".join(piece.text for piece in pieces[:40]).lstrip()
    is_statement = language in cues.STATEMENTS and bool(compiled(cues.STATEMENTS[language]).match(text))
    is_open, names_it = context.open_console == language, language in _named_by(lead)
    reason = (
        "the author says so"
        if said
        else cues.IS_TYPED.of(
            lead,
            code=text,
            prompted=prompted,
            is_query=language != "ruby" and (is_statement or language != "sql" or text.rstrip().endswith(";")),
            is_statement=is_statement,
            is_open=is_open,
            lead_names_it=names_it,
            page_names_it=language in (*context.named, *context.opened),
            is_output=bool(sentences.LABELS_OUTPUT.of(lead)) and not (prompted and is_open),
        )
    )
    if not reason:
        return
    is_query = is_statement or bool(compiled({**cues.INPUT, "sql": SQL_END}.get(language, "")).search(text))
    was_opened = is_open or language in context.opened
    is_sure = prompted or (tagged and (was_opened or names_it or language in ("sql", "redis", "mongo")))
    is_sure = is_sure or (is_query and (is_open or names_it)) or (is_statement and was_opened)
    is_sure = is_sure or (is_statement and language == "sql" and bool(sentences.INTRODUCES_COMMAND.of(lead)))
    doubt = code.flaw or ("" if said else _doubt(lead, text, prompted or tagged))
    decision: Literal["run", "ask"] = "run" if (said or is_sure) and not doubt else "ask"
    yield Verdict(decision, doubt or f"{language} for a console: {reason}", pieces, code.line, language=language)


def _doubt(lead: Sentence | None, text: str, is_marked: bool) -> str:
    """Why it may be there only to be recognised."""
    if re.search(r"(?:^|[\s(,])(?:\.\.\.|…)(?:[\s),;]|$)", text):
        return "parts of it are left for the reader to fill in"
    if lead is None:
        return ""
    if sentences.WARNS_OFF.of(lead):
        return "the text warns against it"
    if is_imperative(lead.shape.lower()):
        return ""
    if sentences.DESCRIBES.of(lead, imperative=False) or re.search(cues.SHOWS_STATEMENT, lead.plain.lower()):
        return "introduced as what something else runs or prints"
    return "it may be output" if not is_marked and sentences.SUGGESTS_OUTPUT.of(lead) else ""
