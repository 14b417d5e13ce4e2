"""The decision about code inside a sentence. Most of it is only mentioned."""

import re
from collections.abc import Iterator
from typing import Literal

from stepwell.runbook.reader.code.command_detection import classify, has_shell_features, is_foreign, is_synopsis
from stepwell.runbook.reader.code.fences import Verdict
from stepwell.runbook.reader.code.prompts import prompt
from stepwell.runbook.reader.code.transcript import Piece, Transcript
from stepwell.runbook.reader.cues import sentences as cues
from stepwell.runbook.reader.cues.grammar import is_imperative, starts_with_order
from stepwell.runbook.reader.markup.sentences import Sentence, Token

SAYS_RUN = (
    r"\b(?:(?:re-?)?run|execute|issue|invoke|(?:by|try|after) (?:\w+ly |just )?(?:running|executing|issuing)|issuing)"
    r"(?: (?:the|this|a))?(?: following)?(?: command| script)?[:,]? $"
)
SAYS_HOW = r"(?:\b(?:with|via|using|use|try|type|command|do)|:) $"
NAMES_THING = r" (?:commands|tool|utility|cli|subcommand|option|flag|job|(?:rake )?task|pipeline|playbook|service)s?\b"
# "This will start the job and run `x`": something else does it.
NARRATES = (
    r"^(?:this|that|it|they|the(?: [\w-]+){1,3}) (?:will|would)\b(?:(?!\b(?:you|we|so|but|be|use|using|with)\b)[^:;])*"
    r"\b(?:run|execute|invoke|call) (?:<code\d+>,? (?:and )?)*$"
)
GOES_ON = r",? (?:and|until)\b"
REPORTS = r" (?:now |still )?(?:returns|shows|prints|reports|lists|gives|outputs|succeeds|works)\b"
# With nothing after them, these are the name of a command and not a use of it.
NEEDS_MORE = (
    r"\S+ (?:exec|logs|get|describe|apply|delete|edit|patch|debug|rsh|cp|run|scale|drain|cordon|uncordon|create|adm"
    r"|rollout|label|restart|start|stop|install|ssh|clone|config|port-forward|rm|-\w|--[\w-]+)|sudo \S+"
)


def commands_in(sentence: Sentence, following: str, alone: bool, is_cell: bool) -> Iterator[Verdict]:
    """`following` is the block that the sentence introduces. `alone`: it is a whole item or paragraph."""
    told = False
    for mark in re.finditer(r"<code\d+>", sentence.shape):
        token = sentence.token(mark[0])
        before = sentence.shape[max(0, mark.start() - 300) : mark.start()].replace("**", "").lower()
        before = f"| {before}" if is_cell and before else before
        after = sentence.shape[mark.end() : mark.end() + 60].lower()
        chained = told and bool(re.search(r"<code\d+>,? (?:and |then |and then |followed by )$", before))
        decision = _decide(token.text, before, after, chained, alone)
        told = decision == "run" and not is_cell
        if decision and not repeats(following, token.text):
            doubt = "" if told else "a command in a sentence that does not clearly say to run it"
            if told and not re.search(SAYS_RUN, before) and (following or cues.GIVES_EXAMPLE.of(sentence)):
                doubt = "it may only be mentioned"
            yield verdict(token, doubt)


def verdict(token: Token, doubt: str = "") -> Verdict:
    found = prompt(token.text)
    text = token.text[found.length :] if found and not found.foreign else token.text
    transcript = Transcript(f"$ {text}")
    if transcript.error:
        doubt = f"not valid shell: {transcript.error}"
    elif is_synopsis(text):
        doubt = doubt or "parts of it are left for the reader to fill in"
    pieces = [Piece(0, text, classify(text), found)]
    return Verdict("ask" if doubt else "run", doubt or "its sentence says to run it", pieces, token.line)


def is_shell(code: str) -> bool:
    """For code that a sentence says outright to run."""
    found = prompt(code)
    if found:
        return not found.foreign and bool(code[found.length :].strip("# "))
    is_query = is_foreign(code) or re.match(r"[A-Z]{3,}\b(?!\S*=)|#|-", code)
    return bool(code) and (classify(code) == "command" or not is_query)


def repeats(block: str, code: str) -> bool:
    """Whether the block spells out the command that the sentence names."""
    words = re.findall(r"[\w.-]*\w", code[:200])[:3]
    return bool(block) and set(words) <= set(re.findall(r"[\w.-]+", block[:5000]))


def _decide(code: str, before: str, after: str, chained: bool, alone: bool) -> Literal["run", "ask"] | None:
    clause = re.split(r"[,;:] (?=.)| but | then ", before)[-1]
    says_run = chained or bool(re.search(SAYS_RUN, before))
    forbids = cues.FORBIDS.weigh(words=re.sub(r"\([^()]*\)", "", clause))
    if not is_shell(code) or (forbids and not re.match(r"\W*if\b", clause)):
        return None
    if re.match(NAMES_THING, after) or re.search(NARRATES, before):
        return None
    if code in ("exit", "logout"):
        return "run" if says_run else "ask" if re.match(r"(?:log ?out|exit|leave|type)\b", before) else None
    if code.endswith(" --help") and not says_run:
        return None
    code = code.removeprefix("$ ")
    direct = (
        is_imperative(before) and "|" not in before and not re.search(r"(?:\be\.g|example|\bor)\W*$|\([^)]*$", before)
    )
    is_urged = direct or before.startswith("if ")
    if says_run and (classify(code) == "command" or has_shell_features(code) or is_urged):
        is_own_tool = before == "run " and classify(code) == "maybe" and code.count(" ") > 1
        sure = direct and (classify(code) == "command" or is_own_tool) and not re.match(r",? or\b| command\b", after)
        if sure and (
            _is_addressed(clause) or re.search(r"\byou can (?:now |then )?(?:test|check|confirm|verify)", clause)
        ):
            return "run"
        return "ask" if is_urged or " " in code or "/" in code else None
    if direct and re.match(REPORTS, after) and " " in code and classify(code) == "command":
        return "ask"
    offered = bool(re.search(SAYS_HOW, before)) or (alone and not before)
    if not _is_whole(code, offered and (not after.strip(" :") or (direct and bool(re.match(GOES_ON, after))))) or (
        after.startswith(" command") and not starts_with_order(before)
    ):
        return None
    told = (direct or (alone and not before)) and not after.strip(" :") and not _is_optional(clause)
    told &= offered or not re.search(r"\b(?:of|in|from|as|like|to|by|than|and|or) $", before)
    return "run" if told and classify(code) == "command" else "ask"


def _is_addressed(clause: str) -> bool:
    """In "cron will run" and "when you run", nobody is told to."""
    subject = r"\b(?:will|would|may|might|could|can|had|has|have|that|which|it|they|you|we|when|to) (?:\w+ly )?\S+ $"
    return not _is_optional(clause) and not re.search(subject, clause)


def _is_optional(clause: str) -> bool:
    return bool(re.search(r"\b(?:you|we) (?:can|could|may|might)\b", clause))


def _is_whole(code: str, offered: bool) -> bool:
    first, *rest = code.split()
    if re.match(r"\w+=\S*$|\w+=\S* \w+=", code) or code.endswith(("|", "\\")):
        return False
    if classify(code) != "command":
        is_plain = (
            classify(code) == "maybe" and re.match(r"[a-z][\w-]* ", code) and (has_shell_features(code) or "{{" in code)
        )
        return bool(is_plain) and (offered or (len(rest) > 1 and rest[0] not in ("<", ">")))
    if not rest:
        return offered and bool(re.match(r"\./.*\.(?:sh|py)$", first))
    if re.fullmatch(NEEDS_MORE, code):
        return offered and (rest[0].startswith("-") or first == "sudo")
    return offered or len(rest) > 1 or bool(re.search(r"[<$/.~]", rest[0]))
