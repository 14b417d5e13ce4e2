"""The decision about a block of code: run it, ask first, or no step."""

import re
from collections.abc import Collection
from textwrap import dedent
from typing import Literal, NamedTuple

from stepwell.runbook.program import Problem
from stepwell.runbook.reader.code.command_detection import classify, has_shell_features, is_synopsis
from stepwell.runbook.reader.code.transcript import Piece, Transcript
from stepwell.runbook.reader.cues import sentences as cues
from stepwell.runbook.reader.cues.code import NAMES_CONSOLE, PLAIN_COMMAND, SHOWS_FILE
from stepwell.runbook.reader.cues.grammar import is_imperative, starts_with_order
from stepwell.runbook.reader.cues.titles import LABELLED, variants
from stepwell.runbook.reader.markup.attributes import Fence
from stepwell.runbook.reader.markup.blocks import Code
from stepwell.runbook.reader.markup.sentences import Sentence
from stepwell.shellsyntax.words import UnterminatedHeredoc

# Valid shell, but as likely a line of settings or of a log.
KEY_VALUE_PAIRS = re.compile(r"""(?:[\w.]+=(?>"(?:[^"\\]|\\.)*"|'[^']*'|\S)*+\s*+)+""")
SHELL_TAGS = frozenset({"sh", "bash", "shell", "zsh", "ksh", "dash", "shell-script", "shellscript", "azurecli"})
SESSION_TAGS = frozenset(
    {
        "console",
        "terminal",
        "shell-session",
        "sh-session",
        "shellsession",
        "bash-session",
        "cli",
        "command",
        "commandline",
    }
)
PLAIN_TAGS = frozenset({"", "text", "txt", "plain", "plaintext", "none", "screen", "default", "code"})
NEVER_TAGS = frozenset({"markdown", "md", "output", "log", "diff", "powershell", "ps1", "bat", "cmd", "mermaid"})
INTERPRETERS = {"python": "python3", "py": "python3", "python3": "python3", "js": "node", "javascript": "node"}
TYPOGRAPHIC = "it has a typographic dash or quotation mark, which the shell reads as a letter"
QUOTED = re.compile(r"""<<.*|"[^"]*"|'[^']*'|#[^\n]*""", re.DOTALL)  # here-documents and comments too


class Verdict(NamedTuple):
    decision: Literal["run", "ask"]
    reason: str
    pieces: list[Piece]
    line: int  # of the row that pieces count from
    comments: tuple[Piece, ...] = ()
    interpreter: str = ""
    problem: Problem | None = None
    language: str = ""  # of the console that it is typed into; `pieces` are then its statements


class Context(NamedTuple):
    """What is known of a block's surroundings."""

    lead: Sentence | None  # the sentence that introduces it
    on_switch: bool = False  # the reader has been sent to a network switch, which has no shell
    other_programs: bool = False  # the runbook has been typing into a switch or another program's console
    functions: Collection[str] = ()
    paragraph: str = ""  # that the lead stands in


def judge(code: Code, fence: Fence, context: Context) -> Verdict | None:
    text = _without_callouts(dedent(code.text) if code.text[:1] in " \t\n" else code.text).rstrip("\n")
    language = fence.language.removesuffix("-interactive")
    interpreter = fence.attributes.get("interpreter", "") or _shebang(text, language)
    if fence.attributes.get("run") and language not in INTERPRETERS:
        language = "sh"
    if fence.attributes.get("ignore") or not text.strip() or (language in NEVER_TAGS and not interpreter):
        return None
    if interpreter in ("bash", "sh", "/bin/bash", "/bin/sh"):
        language, interpreter = "bash", ""
    if interpreter or language in INTERPRETERS:
        verdict = _script(text, code.line, fence, interpreter or INTERPRETERS[language], context)
    elif language in SHELL_TAGS | SESSION_TAGS | PLAIN_TAGS or text.lstrip().startswith("$ "):
        verdict = _shell(text, code.line, language, fence.annotated, context)
    elif is_mistagged(text):
        verdict = _shell(text, code.line, language, fence.annotated, context)
        if verdict and verdict.decision == "run":
            verdict = verdict._replace(decision="ask", reason=f"looks like a command, in a block tagged as {language}")
    else:
        return None
    return verdict._replace(decision="ask", reason=code.flaw) if verdict and code.flaw else verdict


def is_mistagged(text: str) -> bool:
    """Whether a block with another language's tag holds nothing but commands."""
    rows = [row for row in text[:2000].replace("\\\n", " ").split("\n") if row.strip() and not row.startswith("#")]
    is_call = r"(?!(?:set|export|env|source|type|user|time|host|hostname|echo|test)\b)[a-z][\w-]+ [\w-].* .*[^;{:]$"
    return bool(rows) and all(
        re.match(is_call, row) and " = " not in row and classify(row) == "command" for row in rows
    )


def _without_callouts(text: str) -> str:
    """AsciiDoc's `<1>` and MkDocs' `# (1)!` point at notes below the block."""
    if "<" not in text and "# (" not in text:
        return text
    return re.sub(
        r"(?m)(?<![ \t])(?:[ \t]+(?:# ?)?<\d{1,2}>)+[ \t]*$|(?<=\\)[ \t]*(?:<\d{1,2}>|# \(\d+\)!?)[ \t]*$", "", text
    )


def _shebang(text: str, language: str) -> str:
    """A script for bash stays in the session, where its commands can be rated and stepped through."""
    found = re.match(r"#! ?(?:/usr/bin/env +(?:-S +)?)?(\S+)(.*)", text) if language not in NEVER_TAGS else None
    return found[1] + found[2].rstrip() if found and found[1].rpartition("/")[2] not in SHELL_TAGS else ""


def _script(text: str, line: int, fence: Fence, interpreter: str, context: Context) -> Verdict | None:
    pieces = [Piece(0, text, "maybe")]
    if fence.annotated:
        return Verdict("run", f"a script for {interpreter}, with attributes", pieces, line, interpreter=interpreter)
    shown = context.lead and (cues.LABELS_OUTPUT.of(context.lead) or SHOWS_FILE.of(context.lead))
    if shown or re.match(r"\s*(?:>>>|[\[{])", text):
        return None
    return Verdict("ask", f"a script for {interpreter}, with no attributes", pieces, line, interpreter=interpreter)


def _shell(text: str, line: int, language: str, annotated: bool, context: Context) -> Verdict | None:
    tagged = language in SHELL_TAGS
    transcript = Transcript(text, context.functions)
    if _has_root_prompts(transcript, tagged):
        transcript = Transcript(text, root_prompts=True)
    if not transcript.pieces or not _may_be_commands(transcript, language, context):
        return None
    prompted = transcript.pieces[-1].prompt is not None
    doubt = _flaw(transcript) or ("" if annotated else _doubt(transcript, context))
    reason = "has a prompt" if prompted else "tagged as shell"
    if not doubt and not tagged and not (prompted and language in SESSION_TAGS | PLAIN_TAGS):
        reason = _is_plain(transcript, language, context)
        doubt = (
            ""
            if reason
            else f"looks like a command, in a block {f'tagged as {language}' if language else 'with no tag'}"
        )
    if transcript.left_out and not prompted:
        first = line + transcript.left_out[0]
        doubt = doubt and f"{doubt}; text from line {first} is left out"
        reason += f"; the output from line {first} is left out"
    comments = tuple(Piece(row, transcript.rows[row], "other") for row in transcript.comments)
    problem = _problem(transcript, line) if tagged or prompted or not transcript.error else None
    return Verdict("ask" if doubt else "run", doubt or reason, transcript.pieces, line, comments, problem=problem)


def _is_plain(transcript: Transcript, language: str, context: Context) -> str:
    """Why a block that is not tagged as shell needs no question all the same."""
    pieces, lead = transcript.pieces, context.lead
    return PLAIN_COMMAND.of(
        lead,
        all_known=all(piece.kind == "command" for piece in pieces),
        all_shell=all(piece.kind == "command" or re.search(r"\s--?[A-Za-z]", piece.text) for piece in pieces),
        order=lead is not None and is_imperative(lead.shape.lower()),
        tagged_as_session=language in SESSION_TAGS,
        tagged_as_text=language in PLAIN_TAGS - {""},
        only_assigns=all(KEY_VALUE_PAIRS.fullmatch(piece.text.strip()) for piece in pieces),
        suggests_output=bool(cues.SUGGESTS_OUTPUT.of(lead)),
        other_programs=context.other_programs,
    )


def _has_root_prompts(transcript: Transcript, tagged: bool) -> bool:
    """Whether `# ls` is no comment, since output follows it or nothing else could be the command."""
    if not transcript.comments:
        return False
    if not transcript.pieces:
        return bool(transcript.left_out) or not tagged
    return transcript.left_out[:1] == [1] and classify(transcript.rows[0].lstrip("# ")) == "command"


def _may_be_commands(transcript: Transcript, language: str, context: Context) -> bool:
    first, lead = transcript.pieces[0], context.lead
    if any(piece.prompt for piece in transcript.pieces):
        return any(piece.kind != "other" or (piece.prompt and not piece.prompt.doubtful) for piece in transcript.pieces)
    if context.on_switch and not has_shell_features(first.text.replace("<", "")) and not first.text.startswith("ssh "):
        return False
    if transcript.foreign:
        return first.kind == "command" and first.row == 0
    sure = sum(piece.kind == "command" for piece in transcript.pieces)
    if transcript.left_out and transcript.left_out[0] < first.row:
        is_output = language in PLAIN_TAGS - {""} or cues.LABELS_OUTPUT.of(lead)
        return sure >= len(transcript.left_out) and not is_output
    if lead and first.kind != "command" and (cues.LABELS_OUTPUT.of(lead) or NAMES_CONSOLE.of(lead)):
        return False
    if first.kind == "wordy" and (language not in SHELL_TAGS or not lead or not cues.INTRODUCES_COMMAND.of(lead)):
        return language in SHELL_TAGS and not transcript.left_out and not cues.SUGGESTS_OUTPUT.of(lead)
    if language in SHELL_TAGS:
        is_ordered = first.row == 0 and " " in first.text and lead is not None and starts_with_order(lead.shape.lower())
        return bool(sure or has_shell_features(first.text) or not transcript.left_out or is_ordered)
    if lead and (cues.LABELS_OUTPUT.of(lead) or (SHOWS_FILE.of(lead) and language not in SESSION_TAGS)):
        return language in SESSION_TAGS and first.kind == "command" and has_shell_features(first.text)
    announced = bool(cues.INTRODUCES_COMMAND.of(lead)) and not cues.SUGGESTS_OUTPUT.of(lead)
    if language in PLAIN_TAGS - {""}:
        return first.kind == "command" and (announced or has_shell_features(first.text))
    if context.other_programs:  # their commands have placeholders too
        return first.kind == "command" or has_shell_features(first.text.replace("<", ""))
    return first.kind == "command" or has_shell_features(first.text) or announced


def _flaw(transcript: Transcript) -> str:
    """What is wrong with the block itself."""
    pieces = transcript.pieces
    if transcript.error:
        return f"not valid shell: {transcript.error}"
    if transcript.doubt:
        return transcript.doubt
    if transcript.foreign:
        return "part of it is for another program's prompt"
    if transcript.prompted and not pieces[0].prompt:
        return "only some of its commands have a prompt"
    if not transcript.prompted and transcript.left_out and transcript.left_out[0] < pieces[-1].row:
        return "it mixes commands with other text"
    if any(re.search(r"\\[ \t]+(?:#.*)?$", piece.text) for piece in pieces):
        return "a \\ is followed by a space, so it does not continue the line"
    if typographic(pieces):
        return TYPOGRAPHIC
    comments = [transcript.rows[row].lstrip("# \t") for row in transcript.comments]
    if len(pieces) > 1 and (
        any(re.match(cues.SETS_APART, each) for each in comments) or variants(comments, LABELLED)[0]
    ):
        return "its comments say that only some of its commands apply"
    return ""


def typographic(pieces: list[Piece]) -> Piece | None:
    marks = r"\s[\u2013\u2014][a-z-]|[\s=][\u201c\u201d\u2018]"
    return next(
        (each for each in pieces if not each.text.isascii() and re.search(marks, QUOTED.sub("", each.text))), None
    )


def _doubt(transcript: Transcript, context: Context) -> str:
    """Why valid shell may not be meant to run."""
    pieces, lead = transcript.pieces, context.lead
    if lead and (doubt := _introduced_otherwise(lead, context.paragraph, transcript)):
        return doubt
    if any(is_synopsis(piece.text) for piece in pieces):
        return "parts of it are left for the reader to fill in"
    if transcript.prompted:
        return "it does not look like a shell command" if any(piece.kind == "other" for piece in pieces) else ""
    if any(piece.kind == "wordy" for piece in pieces):
        return "a line of it reads like a sentence"
    bare = [piece.kind != "command" and not has_shell_features(piece.text) for piece in pieces]
    if context.on_switch and not pieces[0].text.startswith("ssh "):
        return "it may be for a network switch"
    if all(bare) and (context.other_programs or cues.SUGGESTS_OUTPUT.of(lead)):
        return "it may be output, or for another program"
    if bare[-1] and (transcript.left_out or (len(pieces) > 1 and _may_be_output(pieces[-1], pieces[-2]))):
        return "its last line may be output"
    return ""


def _introduced_otherwise(lead: Sentence, paragraph: str, transcript: Transcript) -> str:
    if cues.LABELS_OUTPUT.of(lead):
        return "introduced as output"
    if cues.WARNS_OFF.of(lead):
        return "the text warns against it"
    if cues.LABELS_CHANGE.of(lead):
        return "introduced as text before or after a change"
    if cues.DESCRIBES.of(lead, imperative=is_imperative(lead.shape.lower())):
        return "introduced as what something else runs or prints"
    if transcript.prompted:
        return ""
    if NAMES_CONSOLE.of(lead):
        return "introduced as input for another program"
    writes_it = any(re.search(r">|\b(?:tee|sed|vim?|nano|cp|crontab)\b", piece.text) for piece in transcript.pieces[:1])
    is_script = transcript.rows[0].startswith("#!") and re.search(r"\b(?:file|script)\b", paragraph)
    if (is_script and not (cues.INTRODUCES_COMMAND.of(lead) and is_imperative(lead.shape.lower()))) or (
        SHOWS_FILE.of(lead) and not writes_it
    ):
        return "introduced as the contents of a file"
    return ""


def _may_be_output(last: Piece, before: Piece) -> bool:
    is_silent = re.match(
        r"(?:echo|printf)\b[^$]*$|(?:cd|set|export|true|touch|mkdir|sleep)\b|\w+=|.*\(\)|function|.*>", before.text
    )
    return not is_silent and before.kind == "command" and (" " not in last.text or bool(re.search(r"\d", last.text)))


def _problem(transcript: Transcript, line: int) -> Problem | None:
    if not transcript.error:
        piece = typographic(transcript.pieces)
        return Problem(line + piece.row, TYPOGRAPHIC) if piece else None
    if isinstance(transcript.error, UnterminatedHeredoc):
        return Problem(line + transcript.error_row, str(transcript.error), "error")
    return Problem(line + transcript.error_row, f"not valid shell: {transcript.error}")


def unread(code: Code, fence: Fence, context: Context) -> list[Problem]:
    """A warning for a block that is tagged as shell and makes no step, unless it is plainly not meant to."""
    if fence.language not in SHELL_TAGS or fence.attributes.get("ignore"):
        return []
    transcript = Transcript(code.text)
    is_output = context.lead and cues.SUGGESTS_OUTPUT.of(context.lead)
    if transcript.prompted or not transcript.left_out or is_output or context.on_switch:
        return []
    return [
        Problem(code.line + transcript.left_out[0], "this is tagged as shell but is not a command, so it is no step")
    ]
