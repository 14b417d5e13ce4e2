"""What the text around a word says about whether it stands in for the reader's own value."""

from stepwell.runbook.reader.cues.shapes import NOUNS
from stepwell.runbook.reader.cues.weighing import NEVER, Cue, Table

SEARCHES = (
    r"\b(?:[ez]?grep|rg|awk|sed|jq|yq|echo|printf|tr|printenv|unset|(?:export|declare|local)(?!.*=)|read|for"
    r"|getconf|envsubst)\b"
)
# `before` is its command so far. `word_before` and `word` are given only for a shape that could be a plain word.
EXAMPLE = Table(
    Cue(2, "the page's sample output shows it", on="in_output"),
    Cue(2, "its sentence calls the command an example", on="in_example"),
    Cue(1, "the text says to use your own values", on="told_to_replace"),
    Cue(
        2,
        "it is given to a variable that names one thing",
        rf"(?i)^(?:export )?\w*(?:{NOUNS}|ncn|bmc|osd)(?<!port)=[\"']?$",
        on="before",
    ),
    Cue(
        2,
        "it picks out one thing",
        r"(?i)(?:\bkill(?: -\w+)?|[ _-](?:p?id|nids?)s?|\bfind\(|_backend\()[ =:]*$",
        on="before",
    ),
    Cue(2, "it picks out one thing", r"\b(?:ceph|rbd) .*\b(?:osd|out|in|down|rm|purge|destroy|repair) $", on="before"),
    Cue(
        1,
        "",
        r"(?:\s-[uUPpH]|--(?:user(?:name)?|password|host(?:name)?)|\bssh|://|\b(?:logs|exec|pod|node))[ =]?$",
        on="word_before",
    ),
    Cue(1, "", on="page_has_foo"),
    Cue(-2, "", SEARCHES, on="word_before"),
    Cue(
        -3,
        "",
        r"(?:\s-[eo]|--(?:env|output|format|sort\S*|build-arg|property|query|field\S*)|columns=\S*"
        r"|jsonpath=.*)[ =]?[\w,]*$",
        on="word_before",
    ),
    Cue(
        -3,
        "",
        r"(?:\bconfig(?: --\w+)*(?: [gs]et)?|ENV\[.|environ\[.|\bkubectl .*-l|\b(?:aws|gcloud|az|cray)"
        r"(?: [a-z-]+)+) ?$",
        on="lower_before",
    ),
    Cue(
        -3,
        "",
        r"^(?:[A-Z]+_(?:HEAD|ADMIN|RAW|COMPLETE|FAILED|OK|WARN|ERR|ON|OFF)|(?:NET|SYS|CAP|LC|TLS|SIG)_\w+)$",
        on="word",
    ),
    Cue(
        -2,
        "",
        r"^(?:NAME|PATH|USER|PID|KEY|ID|IP|TAG|PORT|DATE|VALUE|FILE|ENV|STRING|DATABASE|IMAGE)$",
        on="quoted_word",
    ),
    Cue(-3, "", on="quoted_lower"),
    Cue(-1, "", rf"^(?!.*(?:{NOUNS.upper()}|PASS)$)[A-Z\d_]+$", on="quoted_word"),
    Cue(-3, "", r"_type=$|Name=$", on="lower_before"),
    Cue(NEVER, "", on="is_variable"),
    Cue(NEVER, "", on="is_program"),
    Cue(NEVER, "", r"\bmktemp\b|\bsleep |\bchmod |\b(?:head|tail) -\w* ?$|<<-?['\"]?$|@sha256:$", on="before"),
    Cue(NEVER, "", r"https?://(?:raw\.|gist\.)?github\S*$", on="before"),
)

# In a console, the text or number by which one record is looked up.
LOOKUP = (
    rf"(?i)(?:\b(?:find|get|where|lookup|exists|fetch)\w*(?:[?!]?\(|(?<=_by) )(?:[^()\n]{{0,200}}?(?::|=>|=) ?)?|"
    rf"(?<!\w)\w*(?:{NOUNS}) ?(?:=|:|i?like) ?|== ?)"
    r"(?:([\"'])(?P<text>[^\"'?\n]{2,200})\1|(?P<number>\d+)\b)|\bENV\[[\"'](?P<key>\w+)"
)
CALLS_IT_EXAMPLE = r"\b(?:for example|e\.g\b\.?|for instance|such as|suppose|say|in (?:this|the following|our) example)"
TELLS_TO_REPLACE = (
    r"(?i)\b(?:replac|substitut|adjust|appropriate|accordingly|as needed|your own|to match|desired|set .{0,40}\b"
    r"(?:to|with) (?:the|your) )"
)
REPLACE_WORD = r"(?:`[^`]+`|\b[A-Z][A-Z0-9_]{2,}\b)"
_SEVERAL = rf"({REPLACE_WORD}(?:(?:,? and |, ){REPLACE_WORD})*)"
_NOUN = r"(?: (?:placeholder|value|variable|string)s?)?(?: (?:below|above|in the [\w ]{1,25}?))?"
# Each gives the words to replace, and the code that is to take their place, if any.
REPLACE = (
    rf"(?i:replac(?:e|ing)|substitut(?:e|ing)) (?:the )?(?:\w+ )?{_SEVERAL}{_NOUN} (?:with|by|for|as|acc\w+)\b"
    r"( `[^`]+`)?",
    rf"{_SEVERAL}{_NOUN} (?:should|must|needs? to|has to) be (?:replaced|substituted)()",
    rf"(?i:substitut(?:e|ing)) [\w ]{{1,40}} for {_SEVERAL}()",
    r"\b[Ww]here (`[A-Z][A-Z0-9_-]+`) is (?:the|your|an?)\b()",
)
# What the words before a value say that it is. With no noun given, it is the word that matched.
NOUN_BEFORE = {
    r"(?:\bkill(?: -\w+)?|--pid|_backend\()[ =]?$": "pid",
    r"(?: -n|--namespace)[ =]$": "namespace",
    r"\b(?:kubectl|oc|k) .*\b(?:logs|exec|rsh|attach|po|pods?)(?: -\S+(?: [\w$-]+)?)*[ /]$": "pod",
    r"\b(?:drain|cordon|uncordon) $": "node",
    r"\b(?:ssh |\w@)$": "host",
    rf"\b({NOUNS}|deployment|job|pvc?|container|vmi?|osd)s?[ =/]$": "",
}
