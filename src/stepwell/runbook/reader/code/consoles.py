"""What in a block is typed into a console, such as psql or Rails', and what into the shell that opens it."""

import re
from collections.abc import Collection, Iterator
from itertools import dropwhile
from textwrap import dedent
from typing import Literal, NamedTuple

from stepwell.runbook.analyser import Analysed, Analyser
from stepwell.runbook.reader.code import fences
from stepwell.runbook.reader.code.command_detection import classify, has_shell_features
from stepwell.runbook.reader.code.fences import Verdict
from stepwell.runbook.reader.code.prompts import prompt
from stepwell.runbook.reader.code.transcript import Piece
from stepwell.runbook.reader.cues import code as cues
from stepwell.runbook.reader.cues import sentences
from stepwell.runbook.reader.cues.weighing import compiled
from stepwell.runbook.reader.markup.attributes import Fence
from stepwell.runbook.reader.markup.blocks import Code
from stepwell.runbook.reader.markup.sentences import Sentence

GENERAL_TAGS = fences.SHELL_TAGS | fences.SESSION_TAGS | fences.PLAIN_TAGS
SCRIPT_TAGS = {"python": "python", "py": "python", "python3": "python", "js": "mongo", "javascript": "mongo"}
LEAVES = r"(?:exit|quit|\\q);?$"
RULE = r"\s*(?:[-+]*-\+-[-+]*|\+-+\+|-{5,}|-\[ RECORD.*)\s*$"  # under or over the head of a table
RESULT = r"\s*(?:#? ?=>|\(\d+ rows?\)|\d+ rows? in set|Query OK)"


class Context(NamedTuple):
    lead: Sentence | None
    open_console: str = ""  # the language of the one that an earlier step opened
    named: Collection[str] = ()  # the languages of those that the page speaks of
    opened: Collection[str] = ()  # and of those that it has opened, in any section


def named_in(text: str) -> list[str]:
    return [language for language, pattern in cues.NAMES.items() if compiled(pattern).search(text)]


def opened_by(analysed: Analysed) -> str:
    """The language of the console that the command leaves open, if any."""
    text = analysed.command.text
    if analysed.command.opens_shell or not re.search(
        r"sql|maria|rail|irb|pry|redis|mongo|python|shell|console|click", text
    ):
        return ""
    language = next((name for name, pattern in cues.OPENERS.items() if compiled(pattern).search(text)), "")
    is_waiting = "console" in analysed.traits or compiled(cues.OWN_CONSOLES).search(text)
    return language if is_waiting else ""


def split(code: Code, fence: Fence, context: Context) -> Iterator[Code | Verdict]:
    """The block's parts in order: what is for a console as a verdict, and the rest still to be judged."""
    rows, said = dedent(code.text).rstrip("\n").split("\n"), fence.attributes.get("console", "")
    tagged = cues.CONSOLE_TAGS.get(fence.language) or SCRIPT_TAGS.get(fence.language, "")
    # A bare > is the prompt of whichever console is meant.
    bare = (tagged or context.open_console or "".join(_named_by(context.lead)[:1])) if rows[0].startswith("> ") else ""
    is_for_others = not (said or tagged or fence.language in GENERAL_TAGS)
    if is_for_others or {"ignore", "interpreter", "run"} & {key for key, value in fence.attributes.items() if value}:
        yield code
    elif not said and any(_console_prompt(row, bare) for row in rows) and "<<" not in code.text:
        yield from _transcript(code, rows, context, bare)
    elif language := said or _language(rows, tagged, fence, context):
        yield from _typed(code, list(_statements(rows, 0)), language, context, said=bool(said))
    elif (opener := _opener(rows)) and fence.language in GENERAL_TAGS:
        at, language = opener
        end = next((row for row in range(at + 1, len(rows)) if re.match(LEAVES, rows[row].strip())), len(rows))
        yield _part(code, rows, 0, at + 1)
        pieces = list(_statements(rows[: end + 1], at + 1))
        yield from _typed(code, pieces, language, context._replace(open_console=language))
        yield _part(code, rows, end + 1, len(rows))
    else:
        yield code


def inline(sentence: Sentence, context: Context) -> Iterator[Verdict]:
    """Whole statements in a sentence that says to run them, or that holds nothing else."""
    for mark in re.finditer(r"(?i)(?:^|\b(?:run|running|execute|type|with)|:) ?(<code\d+>)", sentence.shape):
        token = sentence.token(mark[1])
        language = next((name for name, pattern in cues.STATEMENTS.items() if compiled(pattern).match(token.text)), "")
        is_whole = re.search(r"\(.*\)|;$|(?i:\sfrom\s)", token.text) and not sentences.FORBIDS.of(sentence)
        if is_whole and (language == "sql" or language in (context.open_console, *context.named)) and language:
            reason = f"{language} for a console: it is a whole statement"
            yield Verdict("ask", reason, [Piece(0, token.text, "other")], token.line, language=language)


def _part(code: Code, rows: list[str], start: int, end: int) -> Code:
    return code._replace(text="\n".join(rows[start:end]), line=code.line + start)


def _named_by(lead: Sentence | None) -> list[str]:
    return named_in(lead.plain.lower()) if lead else []


def _console_prompt(row: str, bare: str) -> tuple[str, int] | None:
    if bare and row.startswith("> "):
        return bare, 2
    if ">" in row[:80] or "=" in row[:80] or row.startswith("In ["):
        for language, pattern in cues.PROMPTS.items():
            if found := compiled(rf"\s*(?:{pattern}) *").match(row):
                return language, found.end()
    return None


def _transcript(code: Code, rows: list[str], context: Context, bare: str) -> Iterator[Code | Verdict]:
    start, language, unfinished = 0, "", False
    pieces: list[Piece] = []
    for at, row in enumerate(rows):
        if found := _console_prompt(row, bare):
            if not language:
                yield _part(code, rows, start, at)
            language, typed = found[0], row[found[1] :]
            pieces += [Piece(at, typed, "other")] if typed.strip() else []
        elif language and (shell := prompt(row)) and not shell.foreign and not shell.doubtful:
            yield from _typed(code, pieces, language, context, prompted=True)
            start, language, pieces = at, "", []
        elif language and (more := compiled(cues.CONTINUATION).match(row)) and pieces and pieces[-1].row == at - 1:
            pieces.append(Piece(at, row[more.end() :], "other"))
        elif unfinished and row.strip() and not re.match(RULE, "".join(rows[at + 1 : at + 2])):
            pieces.append(Piece(at, row, "other"))
        is_last = bool(pieces) and pieces[-1].row == at and language == "sql"
        unfinished = is_last and not re.search(r";|\\\w|^(?:exit|quit)", pieces[-1].text)
    if language:
        yield from _typed(code, pieces, language, context, prompted=True)
    else:
        yield _part(code, rows, start, len(rows))


def _language(rows: list[str], tagged: str, fence: Fence, context: Context) -> str:
    """Of a block that holds nothing but a console's input."""
    text = "\n".join(row for row in rows[:40] if not re.match(r"\s*(?:#|--|//|$)", row)).lstrip()
    first = text.partition("\n")[0]
    shaped = next((name for name, pattern in cues.STATEMENTS.items() if compiled(pattern).match(text)), "")
    named = _named_by(context.lead)
    if fence.language in SCRIPT_TAGS:
        return (
            tagged if tagged in (shaped, context.open_console, *named, *context.opened) and not fence.annotated else ""
        )
    if not first or prompt(first) or (classify(first) == "command" and not (shaped and tagged)):
        return ""
    if tagged or shaped:
        return tagged or shaped
    is_typed = not has_shell_features(first) and not sentences.SUGGESTS_OUTPUT.of(context.lead)
    return next(filter(None, [context.open_console, *named]), "") if is_typed and re.match(r"[\w\\]", first) else ""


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


def _statements(rows: list[str], start: int) -> Iterator[Piece]:
    """Without the results that are shown among them."""
    in_table = False
    for at in range(start, len(rows)):
        row = rows[at]
        in_table = bool(row.strip()) and (in_table or any(re.match(RULE, each) for each in rows[at : at + 2]))
        if row.strip() and not (in_table and not row.rstrip().endswith(";")) and not re.match(RESULT, row):
            yield Piece(at, row, "other")


def _typed(
    code: Code, pieces: list[Piece], language: str, context: Context, prompted: bool = False, said: bool = False
) -> Iterator[Verdict]:
    pieces = list(dropwhile(lambda piece: re.match(r"\s*(?:#|--(?: |$))", piece.text), pieces))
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
    if reason:  # a page seldom says whether a statement is to be run or only to be recognised
        decision: Literal["run", "ask"] = "run" if said and not code.flaw else "ask"
        yield Verdict(
            decision, code.flaw or f"{language} for a console: {reason}", pieces, code.line, language=language
        )
