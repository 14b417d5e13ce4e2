"""What English says about the code near it. These are guesses, so each can only lead to a question."""

import re
from collections.abc import Iterator

from stepwell.runbook.reader.markup.sentences import Sentence

VERBS = """
run execute issue type invoke call use try attempt check verify confirm validate inspect examine review view see look
get list show display print find search grep locate identify determine obtain fetch retrieve query describe watch tail
monitor start stop restart reload reboot kill delete remove clean clear purge drain cordon uncordon scale apply create
add install update upgrade enable disable set change switch edit copy move download upload build deploy test open log
login ssh connect generate make ensure force trigger do perform take collect gather capture dump export mount free
rotate resize restore save count compare read become go navigate clone pull push commit sync flush silence exit leave
"""
OPENING = r"(?:(?:then|next|now|first|second|finally|lastly|and|also|so|but|please|just|simply|note|step \d+)\b[,:]? )*"
FILE = r"(?:\bfile\b|\bscript\b|`[^` ]*[/.][^` ]*`|\bcrontab\b|\.\w*rc\b|\bprofile\b)"


def _words(sentence: Sentence) -> str:
    return sentence.shape.replace("**", "").lower()


def is_imperative(clause: str) -> bool:
    """Whether lower-case text tells the reader to do something, perhaps after a condition, a purpose or a label."""
    polite = r"(?:(?:you|we) (?:can|should|must|need to|have to|will need to) (?:also |now |then )?)?"
    starts = re.finditer(rf"(?:^|[,:;-] | then | and ){OPENING}{polite}([a-z]+)\b", clause)
    return any(found[1] in VERBS.split() for found in starts)


def opens_condition(sentence: Sentence) -> bool:
    """A condition that governs what follows it."""
    start = (
        r"(?:only )?(?:if|unless|in (?:the )?(?:case|event)|for the case|should (?:the|you|it|this|that|there|any)"
        r"|otherwise|else\b|alternative(?:ly)?|optional(?:ly)?|or\b|as a last resort|failing that|on failure"
        r"|(?:to|for a) (?:roll ?back|undo|revert)|only (?:for|when|on|in))\b"
    )
    return bool(re.match(rf"\W*{OPENING}(?:[\w ]{{1,25}}: )?(?:<code\d+>\) )?\(?{start}", _words(sentence)))


def holds_condition(sentence: Sentence) -> bool:
    """A condition further in, which governs only the code that this sentence holds or introduces."""
    words = _words(sentence)
    if not re.search(r"\b(?:if|unless|when|case|optional|needed|necessary)\b", words):
        return False
    asks = r"(?:check|see|verify|determine|test|confirm|know|out|tell|show|identify|validate|ask|look)\w*[^,:;]{0,40}?"
    words = re.sub(rf"\b(?:{asks}|even|as|fires|triggered) if\b", "", words)
    when = r"^when (?!.{0,60}\b(?:done|finish|complete|ready|prompted|asked))(?!\w+ing\b)|\bonly when\b"
    return bool(re.search(rf"\b(?:if|unless|in case)\b|\(optional\)|\b(?:as|when) (?:needed|necessary)|{when}", words))


def qualifies_step(sentence: Sentence) -> bool:
    """A condition on the whole of the step in which it stands, wherever that is."""
    pattern = (
        r"\bskip (?:this|these|it\b|the (?:next|following|rest|remain))|\b(?:this step|this) is optional|\(optional\)$"
        r"|^\W*(?:\w+: )?only (?:if|when)\b(?=[^,:<]*$)"  # a warning that stands alone
        r"|\b(?:this|these)\b.{0,40}\bonly\b.{0,30}\b(?:if|when)\b|\bonly (?:do|run|use|perform) (?:this|these|it)\b"
    )
    return bool(re.search(pattern, _words(sentence)))


def reaches_far(sentence: Sentence) -> bool:
    pattern = r"(?:following|these|next|remaining) (?:\w+ )?steps|steps below|this (?:section|procedure)|the rest of"
    return bool(re.search(pattern, _words(sentence)))


def continues(sentence: Sentence) -> bool:
    pattern = r"(?:then|and|after(?:wards| that| this| which)|followed by)\b"
    return bool(re.match(pattern, _words(sentence))) or labels_output(sentence)


def gives_example(sentence: Sentence) -> bool:
    pattern = (
        r"\bexamples?\b(?![./-])|\be\.g\b(?![^(]*\))|\bfor instance\b|\bsomething like\b|\bsuch as:?$"
        r"|\b(?:this|following|here's the|here is (?:a|the)|as a) (?:[\w-]+ )?(?:template|sample)\b"
        r"|^(?:template|sample)\b|^\W*(?:the )?(?:\w+ )?(?:syntax|usage|general form)(?: is)?(?: as follows)?:$"
    )
    return bool(re.search(pattern, _words(sentence)))


def forbids(clause: str) -> bool:
    return bool(
        re.search(r"\b(?:never|avoid|(?<!and )(?<!or )not|no need|instead of|rather than|without)\b|n['’]t\b", clause)
    )


def warns_off(sentence: Sentence) -> bool:
    pattern = r"\b(?:never|not|n['’]t|avoid) (?:\w+ )?(?:run|running|execute|use|using|do)\b[^,;]*$"
    return bool(re.search(pattern, _words(sentence).replace("n't", " not").replace("n’t", " not")))


def labels_output(sentence: Sentence) -> bool:
    """It leaves no doubt that output follows."""
    words = _words(sentence)
    if names_output(words):
        return True
    label = r"\W*(?:(?:an?|the|example|sample|expected|possible|potential|typical|truncated|partial|command|of) )*"
    if re.match(
        rf"{label}(?:output|result|response|return value|error message|log)s?(?: example)?\b[^:]{{0,60}}:?$", words
    ):
        return not re.search(r"\b(?:run|running|by|with|using|in|into|on|to|out|can)\b(?<!similar to)", words)
    return bool(re.search(r"\b(?:output|response)\b.{0,40}\b(?:like|similar|resembl)", words)) and not _says_run(words)


def names_output(text: str) -> bool:
    return bool(re.match(r"(?i)\W*(?:example|sample|expected) (?:output|result|response)s?\b", text))


def describes(sentence: Sentence) -> bool:
    """It tells what something else runs or prints: "The cron job runs:"."""
    acts = r"(?:runs|executes|invokes|calls|prints|will (?:run|execute|print)|is equivalent to)"
    found = re.search(rf"(?<!you )(?<!we )\b{acts}(?: the following| this| these)?(?: commands?)?:$", _words(sentence))
    return bool(found) and not is_imperative(_words(sentence))


def suggests_output(sentence: Sentence) -> bool:
    words = _words(sentence)
    pattern = (
        r"\b(?:should|will|would|might|may|'ll|to) (?:\w+ )?"
        r"(?:see|return|look|print|log|be similar|report|say|contain)\b"
        r"|\blooks? (?:\w+ )?like\b|\bsimilar to\b|\b(?:outputs?|errors?|messages?|warnings?|returns|prints|shows)\b"
        r"|\byou(?: will| should|'ll)? (?:see|get)\b|\b(?:log (?:line|entr)|results?\b)"
    )
    return labels_output(sentence) or (bool(re.search(pattern, words)) and not _says_run(words))


def _says_run(words: str) -> bool:
    return bool(re.search(r"\b(?:run|running|execute|executing|following commands?|this command:)", words))


def introduces_command(sentence: Sentence) -> bool:
    return bool(re.search(r"\b(?:run|running|execute|executing|commands?)\b", _words(sentence)))


def introduces_file(sentence: Sentence) -> bool:
    words = sentence.plain.lower()
    pattern = (
        rf"\b(?:add|append|put|paste|insert|save|write|place)\b.{{0,40}}\b(?:following|this|these|below|lines?)\b"
        rf".{{0,40}}\b(?:to|in|into|as)\b.{{0,60}}{FILE}|\b(?:following|this|these) contents?\b"
        rf"|{FILE}.{{0,80}}\b"
        r"(?:contain(?:s|ing)?:|looks? (?:\w+ )?like|(?:add|append|insert) (?:the following|this|these))"
        r"|\b(?:following|these|this) (?:lines?|entry|entries|settings?|snippet|stanza):?$"
        r"|^\W*(?:an? )?(?:example|sample) (?:\S+ ){0,3}(?:file|config|configuration|entry):?$"
    )
    return bool(re.search(pattern, words)) and not _says_run(words)


def names_console(sentence: Sentence) -> bool:
    """What follows is typed into another program."""
    program = r"(?:rails|django|redis|mysql|psql|postgres\w*|sql|mongo\w*|python|ruby|irb|database|db|grub|uefi|efi)"
    pattern = rf"\b(?:in|into|at|from|inside) (?:the |an? )?`?{program}`? (?:console|prompt|shell|repl|session)\b"
    return bool(re.search(pattern, sentence.plain.lower()))


def words_to_replace(plain: str) -> Iterator[tuple[str, str]]:
    """Each word that the reader is to replace, with the code that is to take its place, if any."""
    if not re.search(r"(?i)replac|substitut|\bwhere\b", plain):
        return
    word = r"(?:`[^`]+`|\b[A-Z][A-Z0-9_]{2,}\b)"
    several = rf"({word}(?:(?:,? and |, ){word})*)"
    noun = r"(?: (?:placeholder|value|variable|string)s?)?(?: (?:below|above|in the [\w ]{1,25}?))?"
    patterns = (
        rf"(?i:replac(?:e|ing)|substitut(?:e|ing)) (?:the )?(?:\w+ )?{several}{noun}"
        r" (?:with|by|for|as|acc\w+)\b( `[^`]+`)?",
        rf"{several}{noun} (?:should|must|needs? to|has to) be (?:replaced|substituted)()",
        rf"(?i:substitut(?:e|ing)) [\w ]{{1,40}} for {several}()",
        r"\b[Ww]here (`[A-Z][A-Z0-9_-]+`) is (?:the|your|an?)\b()",
    )
    for pattern in patterns:
        for names, substitute in re.findall(pattern, plain):
            for name in re.findall(word, names):
                if not re.search(r"[<$ ]", name):
                    yield name.strip("`"), substitute.strip("` ")


def is_conditional_title(title: str) -> bool:
    pattern = (
        r"^[\W\d]*(?:(?:step|part) \w+\W+)?(?:if|when|unless|in case|in the event|optional(?:ly)?|alternative(?:ly|s)?"
        r"|otherwise|(?:option|case|scenario) (?:\d+|[a-z])|roll(?:ing)?[ -]?back|revert(?:ing)?|undo(?:ing)?"
        r"|back[ -]?out|fallback|last resort|(?:deprecated|obsolete)(?=:|$)"
        r"|on (?:failure|error)|only (?:if|when|for)|(?:how )?to (?:roll ?back|revert|undo))\b"
        r"|\((?:optional|only |if |deprecated|obsolete)|\bif (?:needed|necessary|required)\b"
        r"|\broll[ -]?back(?: plan| steps| procedure)?$"
    )
    return bool(re.search(pattern, title.lower()))
