"""Sentences that come close to one of the forms. A slip must not remove a guard."""

import re
from functools import lru_cache

from stepwell.runbook.program import Problem
from stepwell.runbook.reader.logic.directives import FORMS, parse, unlabelled
from stepwell.runbook.reader.markup.attributes import is_typo
from stepwell.runbook.reader.markup.sentences import Sentence

GUARD = r'(?i)mean:? "?(?:expect|stop|fail|wait|until|succeeds)\b|as \*\*name\*\*, before'  # in the advice
# How a sentence starts if it was meant as one of the forms, and how that form is written.
FAULTY = {
    r"expect (?:that )?<code\d+>(?! to [a-z])": "Expect `used < 95`.",
    r"expect (?:<\w+>|[^<])*(?:[‹>]=?|[=!]=) ?[\w\"<]": "Expect `used < 95`.",
    r"for ?each \*\*": "For each **dir** in `lines(dirs)`:",
}
NEAR = {
    r"(?:expects|asserts?) (?:that )?<code\d+>$|expect <code\d+> to ": "Expect `used < 95`.",
    r"for (?:each|every|all) \S+ (?:in|of) <code\d+>:": "For each **dir** in `lines(dirs)`:",
    r"for (?:every \*\*|all \*\*|\*\*\w+\*\* (?:in|of) )": "For each **dir** in `lines(dirs)`:",
    r".*\b(?:save|store)\b.{0,20} (?:as|in|into|to) \*\*[^*]+\*\*:?$": "... and save as **used**.",
    r"wait until <code\d+> (?:succe|works|passes)": "Wait until `command` succeeds, every 2 seconds, for at most 60s.",
    r"start .*background as ": "Start `command` in the background as **name**.",
    r"ask the model\b": 'Ask the model "Why?" about **log** and save as **cause**.',
    r"follow <link\d+> with \*\*": "Follow [Section](#section) with **name** = `value`.",
    r"run <code\d+>.* at most ": "Run `command` for at most 10 seconds.",
}
# These are everyday English, so they count only in a runbook that uses the forms.
NEAR_AMONG_FORMS = {
    r"set (?:\w+|\*\*[^*]+\*\*) (?:to|=) <code\d+>$": "Set **limit** to `90`.",
    r"set \*\*[a-z_]\w*\*\* (?:to [\w.]+|<code\d+>)$": "Set **limit** to `90`.",
    r"add \S+ to \*\*\w+\*\*$|add <code\d+> to \w+$": "Add `host` to **bad**.",
    r".*\bsave (?:it |the output )?as (?:\w+|<code\d+>):?$": "... and save as **used**.",
    r"remember (?:\w+|<code\d+>)$": "Remember **used**.",
    r"if <code\d+> (?:run|say|stop|fail|set|follow|return)\b": "If `used > limit`, ...",
    r"(?:when|whenever|unless|while|until) <code\d+>[,:]|if [\w*]+ ?(?:[‹>]|[=!]=)": "If `used > limit`, ...",
    r"if (?:it|this|that)(?: \w+)? (?:fail|fails|failed)\b": "If that fails, ...",
    r"else\b": "Otherwise, ...",
    r"always$|finally:$": "Always:",
    r"(?:say|ask):? (?:<quote|<code|['‘])": 'Say "text". Ask "question" and save as **name**.',
    r"fail(?:$|:? (?:<quote|<code|['‘])| (?:because|since|with|as|here)\b)": 'Fail "why".',
    r"return (?:\*\*\w+\*\*|\w+)$": "Return `value`.",
    r"extract \*\*": "Extract **name** and **state** from **listing**.",
    r"(?:wait for|stop) \*\*\w+\*\*": "Start `command` in the background as **name**, before this.",
}
# By the letters with which a guard starts: how the sentence then looks, and how the form is written.
GARBLED = {
    "if": (r".{0,4}`[^`]* (?:[<>]=?|[=!]=) ", "If `used > limit`, ..."),
    "on": (r".{0,5}(?:s`?sh |`[^`]* exec )", "On `ssh db1`:"),
    "otherwise": ("", "Otherwise, ..."),
    "ifthatfails": ("", "If that fails, ..."),
    "foreach": (r".{7,10}\w+\W*(?:\w{1,3} ?)?`|.{7,9}$", "For each **dir** in `lines(dirs)`:"),
}


def near_miss(sentence: Sentence, among_forms: bool) -> Problem | None:
    """For a sentence that did not parse."""
    shape = (unlabelled(sentence.shape) or sentence.shape).lower()
    if not among_forms and "<" not in shape and "**" not in shape and not shape.startswith(("expect", "ask the")):
        return None
    for patterns in (FAULTY, NEAR, NEAR_AMONG_FORMS if among_forms else {}):
        for pattern, form in patterns.items():
            if re.match(pattern, shape) and patterns is FAULTY:
                return Problem(sentence.line, f"this sentence does not parse; write it like: {form}", "error")
            if re.match(pattern, shape):
                return Problem(sentence.line, f"this sentence is read as prose; did you mean: {form}")
    return _misspelt(sentence, among_forms) or (_garbled(sentence) if among_forms else None)


def _garbled(sentence: Sentence) -> Problem | None:
    """A guard with a slip among its spaces or marks, which no one word's spelling explains."""
    letters = re.sub(r"[^a-z]", "", sentence.plain[:40].lower())
    for opening, (rest, form) in GARBLED.items():
        starts = (letters[: len(opening) + more] for more in (-1, 0, 1))
        if re.match(rest, sentence.plain) and any(each == opening or is_typo(each, opening) for each in starts):
            return Problem(sentence.line, f"this sentence is read as prose; did you mean: {form}")
    return None


def _misspelt(sentence: Sentence, among_forms: bool) -> Problem | None:
    words = list(re.finditer(r"(?<![<*\w])[A-Za-z]+\b", sentence.shape))
    for found in words if len(words) < 14 else ():
        for meant in _keywords_like(found[0].lower()):
            mended = parse(sentence.part(sentence.shape[: found.start()] + meant + sentence.shape[found.end() :]))
            if mended and (among_forms or "**" in sentence.shape or mended[0].kind == "expect"):
                advice = f'did you mean "{meant}" for "{found[0]}"?'
                if any(each.kind in ("expect", "stop", "fail", "poll", "wait_task") for each in mended):
                    return Problem(sentence.line, f"this guard would not hold; {advice}", "error")
                return Problem(sentence.line, f"this sentence is read as prose; {advice}")
    return None


@lru_cache(maxsize=4096)
def _keywords_like(word: str) -> tuple[str, ...]:
    keywords = (*FORMS, "each", "until", "succeeds", "fails", "background", "model", "output", "about", "from")
    if word in (*keywords, "in", "of"):
        return ()
    return tuple(each for each in keywords if is_typo(word, each) and word != f"{each}s")
