"""The sentences that stepwell understands."""

import re
from functools import cache
from typing import NamedTuple

from stepwell.runbook.reader.markup.sentences import Sentence

ARGUMENT = r"\*\*\w+\*\* ?= ?<code\d+>"
PARTS = {
    "CODE": r"(?P<code><code\d+>)",
    "LINK": rf"(?P<link><link\d+>)(?: with (?P<arguments>{ARGUMENT}(?:(?:,? and |, ){ARGUMENT})*))?",
    "QUOTE": r"(?P<quote><quote\d+>)",
    "NAMES": r"(?P<names>\*\*\w+\*\*(?:(?:,? and |, )\*\*\w+\*\*)*)",
    "SOURCES": r"(?P<sources>\*\*\w+\*\*(?:(?:,? and |, )\*\*\w+\*\*)*)",
    "NAME": r"\*\*(?P<name>[a-z_]\w*)\*\*",
    "TIME": r"(?P<time>(?:[\d.]+ ?|an? |one )?(?:ms|s|m|h|(?:millisecond|sec|second|min|minute|hour)s?))",
    "REST": r"(?:(?:[,:]| then\b)(?: then\b)? ?(?P<rest>.*))?",
}
# By first word: each form's kind and pattern.
FORMS = {
    "run": {"run": "run CODE"},
    "save": {"save": "save (?:(?:it|that|(?:the|its) (?:output|result|answer|value)) )?as NAME"},
    "every": {"every": "every TIME"},
    "set": {"set": "set NAME to CODE"},
    "add": {"add": "add CODE to NAME"},
    "remember": {"remember": "remember NAMES"},
    "set_memo": {"remember": r"set_memo: ?(?:\*\*)?(?P<names>[a-z_]\w*)(?:\*\*)?"},
    "if": {"handler": "if that fails REST", "if": "if CODE REST"},
    "otherwise": {"otherwise": "otherwise(?: (?=if |run |say )(?P<joined>.*)| REST)"},
    "for": {"for_each": "for each NAME in CODE REST", "limit": "for at most TIME"},
    "follow": {"call": "follow LINK"},
    "return": {"return": "return(?: CODE)?"},
    "stop": {"stop": "stop", "stop_task": "stop NAME"},
    "fail": {"fail": "fail QUOTE"},
    "always": {"always": "always: ?(?P<rest>.*)"},
    "expect": {"expect": "expect CODE"},
    "wait": {"poll": "wait until CODE succeeds", "wait_task": "wait for NAME"},
    "start": {"start": "start (?:CODE|LINK) in the background as NAME"},
    "ask": {"ask": "ask QUOTE", "model": "ask the model QUOTE(?: about SOURCES)?"},
    "extract": {"extract": "extract NAMES from SOURCES"},
    "say": {"say": "say QUOTE"},
    "on": {"on": "on CODE REST"},
}
GOVERNING = frozenset({"handler", "if", "otherwise", "for_each", "always", "on"})
MODIFYING = frozenset({"save", "limit", "every"})
MAX_CHAIN = 100  # of governing clauses in one sentence
CLAUSE = rf"(?i)(?:,? (?:and then|and|then)|[,;]) (?=(?:{'|'.join(FORMS)})\b)| (?=for at most |every |set_memo:)"
LABEL = (
    r"(?i)(?:then|next|now|first|finally),? "
    r"|(?!example|e\.g|note|optional|if |on |always|otherwise|for )[\w ]{1,30}: "
)


class Directive(NamedTuple):
    kind: str
    parts: dict[str, str]
    sentence: Sentence

    def text(self, part: str) -> str:
        """What the code or quotation in that part holds."""
        return self.sentence.token(self.parts[part]).text if part in self.parts else ""

    def names(self, part: str) -> tuple[str, ...]:
        written = self.parts.get(part, "")
        return tuple(re.findall(r"\*\*(\w+)\*\*", written) or written.split())

    @property
    def rest(self) -> Sentence | None:
        rest = self.parts.get("rest") or self.parts.get("joined")
        return self.sentence.part(rest) if rest else None


def parse(sentence: Sentence) -> list[Directive]:
    """The clauses of a sentence that is wholly made of the forms, else nothing."""
    shape = sentence.shape
    if memo := re.fullmatch(r"<code\d+>", shape):
        code = sentence.token(memo[0]).text
        shape = code if code.startswith("set_memo:") else shape
    return _clauses(shape, sentence) or _clauses(unlabelled(shape), sentence)


def awaits_steps(sentence: Sentence) -> bool:
    """Whether it governs, and leaves all that it governs to what follows: "If `x`:"."""
    clauses = parse(sentence) if sentence.shape.endswith(":") else []
    return bool(clauses) and clauses[0].kind in GOVERNING


def is_complete(sentence: Sentence) -> bool:
    """Whether it is understood to its end, and announces nothing. "If `x`, restart it." still needs its command."""
    clauses = parse(sentence)
    for _ in range(MAX_CHAIN):
        if not clauses or clauses[0].kind not in GOVERNING:
            break
        clauses = parse(rest) if (rest := clauses[0].rest) else []
    return bool(clauses) and clauses[0].kind not in MODIFYING and not sentence.shape.endswith(":")


def unlabelled(shape: str) -> str:
    label = re.match(LABEL, shape) if "<" in shape or "**" in shape else None
    return shape[label.end() :] if label else ""


def _clauses(shape: str, sentence: Sentence) -> list[Directive]:
    if _first_word(shape) not in FORMS:
        return []
    if (whole := _match(shape, sentence)) and whole.kind in GOVERNING:
        return [whole]
    found = [_match(clause.rstrip(",:"), sentence) for clause in re.split(CLAUSE, shape)]
    clauses = [each for each in found if each and each.kind not in GOVERNING]
    if len(clauses) < len(found) or clauses[0].kind in ("limit", "every"):
        return []
    if sum(each.kind not in MODIFYING for each in clauses) > 1:  # then each step shows only its own words
        return [
            each._replace(sentence=sentence._replace(text=sentence.part(each.parts["all"]).text)) for each in clauses
        ]
    return clauses


def _first_word(shape: str) -> str:
    return re.split(r"\W", shape[:20], maxsplit=1)[0].lower()


def _match(shape: str, sentence: Sentence) -> Directive | None:
    for kind, form in FORMS.get(_first_word(shape), {}).items():
        if found := _pattern(form).fullmatch(shape):
            parts = {name: text for name, text in found.groupdict().items() if text} | {"all": shape}
            directive = Directive(kind, parts, sentence)
            return directive if "link" not in parts or is_runbook(sentence.token(parts["link"]).target) else None
    return None


@cache
def _pattern(form: str) -> re.Pattern[str]:
    return re.compile(re.sub(r" (?=REST)|\b[A-Z]{4,}\b", lambda part: PARTS.get(part[0], ""), form), re.IGNORECASE)


def is_runbook(target: str) -> bool:
    return bool(re.fullmatch(r"(?i)#.+|(?![a-z]+:|/)[^#]+\.(?:md|markdown)(?:#.*)?", target))


def trailing(sentence: Sentence) -> tuple[Sentence, list[Directive]]:
    """Ordinary prose, and the clauses at its end: "Check it with `df` and save as **used**"."""
    if not re.search(r"(?i)\bsave\b.{0,100}\*\*|set_memo:|^run\b.* for at most ", sentence.shape):
        return sentence, []
    for start in list(re.finditer(CLAUSE, sentence.shape))[-4:]:
        found = [_match(each.rstrip(",:"), sentence) for each in re.split(CLAUSE, sentence.shape[start.end() :])]
        clauses = [each for each in found if each and each.kind in ("save", "limit", "remember")]
        if len(clauses) == len(found):
            return sentence.part(sentence.shape[: start.start()]), clauses
    return sentence, []
