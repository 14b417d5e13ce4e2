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
from stepwell.runbook.reader.cues.inline import IS_MENTION, IS_TOLD, NEEDS_MORE, SAYS_HOW, SAYS_RUN
from stepwell.runbook.reader.markup.sentences import Sentence, Token

GOES_ON = r",? (?:and|until)\b"
REPORTS = r" (?:now |still )?(?:returns|shows|prints|reports|lists|gives|outputs|succeeds|works)\b"


def commands_in(sentence: Sentence, following: str, alone: bool, is_cell: bool, aside: bool) -> Iterator[Verdict]:
    """`following` is the block that the sentence introduces. `alone`: it is a whole item or paragraph."""
    told = False
    for mark in re.finditer(r"<code\d+>", sentence.shape):
        token = sentence.token(mark[0])
        before = sentence.shape[max(0, mark.start() - 300) : mark.start()].replace("**", "").lower()
        before = f"| {before}" if is_cell and before else before
        after = sentence.shape[mark.end() : mark.end() + 60].replace("**", "").lower()
        chained = told and bool(re.search(r"<code\d+>,? (?:and |then |and then |followed by )$", before))
        decision = _decide(token.text, before, after, chained, alone)
        told = decision == "run" and not is_cell
        if decision and not repeats(following, token.text):
            doubt = "" if told else "a command in a sentence that does not clearly say to run it"
            if told and not re.search(SAYS_RUN, before) and (following or cues.GIVES_EXAMPLE.of(sentence)):
                doubt = "it may only be mentioned"
            yield verdict(token, doubt or ("it stands in a note or a quotation" if aside else ""))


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


def abbreviates(block: str, code: str) -> bool:
    """Whether the sentence gives only a script's name or a subcommand, of what the block then runs in full."""
    return code.count(" ") < 2 and code not in map(str.strip, block.split("\n")) and repeats(block, code)


def _decide(code: str, before: str, after: str, chained: bool, alone: bool) -> Literal["run", "ask"] | None:
    clause = re.split(r"[,;:] (?=.)| but | then ", before)[-1]
    says_run = chained or bool(re.search(SAYS_RUN, before))
    forbids = cues.FORBIDS.weigh(words=re.sub(r"\([^()]*\)", "", clause))
    if not is_shell(code) or (forbids and not re.match(r"\W*if\b", clause)):
        return None
    if IS_MENTION.weigh(before=before, after=after):
        return None
    if code in ("exit", "logout"):
        return "run" if says_run else "ask" if re.match(r"(?:log ?out|exit|leave|type)\b", before) else None
    if code.endswith(" --help") and not says_run:
        return None
    code = code.removeprefix("$ ")
    kind, is_order = classify(code), is_imperative(before) and "|" not in before
    is_urged, is_last = is_order or before.startswith("if "), not after.strip(" :")
    offered = bool(re.search(SAYS_HOW, before)) or (alone and not before)
    if says_run and (kind == "command" or has_shell_features(code) or is_urged):
        is_step = is_urged or " " in code or "/" in code
    elif is_order and re.match(REPORTS, after):
        is_step = " " in code and kind == "command"
    else:
        is_step = _is_whole(code, offered and (is_last or (is_order and bool(re.match(GOES_ON, after)))))
        is_step &= not after.startswith(" command") or starts_with_order(before)
    if not is_step:
        return None
    # "Use `helm install` to deploy it" names a command, and "you need to run `terraform`" a program.
    is_named = not (is_last or says_run or re.search(r"[-<$/=.:]|(?: \S+){3}", code)) or (
        " " not in code and " to " in clause
    )
    is_sure = (kind == "command" or (kind == "maybe" and says_run and " " in code)) and not is_named
    is_told = IS_TOLD.weigh(
        before=before,
        clause=clause,
        after=after,
        label=before if alone and is_last else "",
        order=is_order,
        chained=chained,
        ends_order=is_order and is_last and not re.search(r"\b(?:of|in|from|as|like|to|by|than|and) $", before),
        is_item=alone and not before and bool(re.match(r":?$| to ", after)),
        is_unsure=not is_sure,
    )
    return "run" if is_told else "ask"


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
