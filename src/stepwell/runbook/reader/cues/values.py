"""What marks a word in a command as a stand-in for the reader's own value."""

from typing import Literal, NamedTuple

from stepwell.runbook.reader.cues.weighing import NEVER, Cue, Table

NOUNS = (
    "names?|ids?|ip|address|addr|host|hostname|fqdn|domain|url|path|file|filename|dir|directory|key|token|password|secret"
    "|user|username|email|version|tag|number|port|namespace|pod|node|cluster|bucket|region|zone|project|branch|image"
    "|slug|date|string|value|uuid|pid|xname|nid|server|service|instance|device|interface|volume|database|env|environment"
)
BEGIN = r"(?<![\w$%@.-])(?<!\$\{)"
END = r"(?![\w=])"
TAIL = r"[\w.-]*\w"
RANDOM = "[bcdfghjklmnpqrstvwxz2456789]"  # Kubernetes makes up names from these
HEX = r"(?=[a-f\d]*\d[a-f])[a-f\d]"


class Shape(NamedTuple):
    """The first shape to take a stretch of text has it."""

    weight: int
    reason: str
    gate: str
    pattern: str
    noun: str = ""  # also the value's name, where its text would make a poor one
    kind: Literal["placeholder", "example"] = "example"
    is_word: bool = False  # it could as well be a word that a program searches for or knows


def _stand_in(reason: str, gate: str, pattern: str, noun: str = "") -> Shape:
    return Shape(5, reason, gate, pattern, noun, "placeholder")


def _word(weight: int, reason: str, gate: str, pattern: str) -> Shape:
    return Shape(weight, reason, gate, BEGIN + pattern + END, is_word=True)


SHAPES = (
    _stand_in("it says whose it is", "YOUR|[Yy]our", rf"{BEGIN}(?:(?:\w+_)?YOUR\w+|(?:\w+[-_])?[Yy]our{TAIL}){END}"),
    _stand_in("it stands for a path", "(?i)path.to", rf"(?i)(?<![\w$-])[\w./]*path[/_-]to[/_-][\w./-]*\w{END}", "path"),
    _stand_in("it stands for an address", r"(?i)x\.x|a\.b", r"(?i)\b(?:(?:(?:\d+|x+)\.){3}x+|a\.b\.c\.d)\b", "ip"),
    _stand_in(
        "it stands for a version",
        r"(?i)[xy]\.[xyz]",
        r"(?i)(?<![\w.])v?(?:\d+|x)\.(?:[xy]\.[xz]|y)(?![\w.])",
        "version",
    ),
    _stand_in("it stands for a date", "YYYY|yyyy", r"(?i)(?<![a-z])YYYY[-/]?MM(?:[-/]?DD)?\b", "date"),
    _stand_in(
        "it asks to be replaced",
        "(?i)change|replace|here|insert",
        rf"(?i){BEGIN}(?:(?:change|replace)[-_]?me|[\w-]+[-_]here|(?:insert|replace_with)_[A-Z_]+){END}",
    ),
    _stand_in("it is left out", r"=['\"]?\.\.\.", r"(?:(?<==)|(?<==[\"']))\.\.\.(?![\w./])", "value"),
    Shape(4, "it is crossed out", "xx|XX|NNN", rf"{BEGIN}[\w.-]*?(?:xxx|XX|NNN)[\w.-]*(?<![.-])"),
    Shape(
        4,
        "it is a generated name",
        r"-\w{5}\b",
        rf"{BEGIN}[a-z][\w-]*-(?:{RANDOM}|[013ae]){{8,10}}-{RANDOM}{{5}}{END}",
        "pod",
    ),
    Shape(
        4,
        "it is a generated id",
        r"-\w{4}-\w{4}-",
        r"(?i)(?<![\w$])(?:[a-z]+-)?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b",
        "id",
    ),
    Shape(
        4, "it is a generated id", r"-\w{8}", rf"{BEGIN}(?:i|vol|snap|sg|subnet|vpc|ami|eni)-[\da-f]{{8,17}}\b", "id"
    ),
    Shape(
        3,
        "it is a generated name",
        r"-[a-z]*\d",
        rf"{BEGIN}[a-z][\w-]*-(?:(?=[a-z\d]*\d[a-z]){RANDOM}{{5}}|{HEX}{{4,}}){END}(?![.-]\w)",
        "name",
    ),
    Shape(3, "it is a generated id", r"\d[a-f]", rf"{BEGIN}(?:[\w.-]*[._-])?{HEX}{{7,}}(?:[._-]{TAIL})?{END}", "id"),
    Shape(
        4,
        "it names one piece of hardware",
        r"x\d+c|nid\d",
        r"(?<![\w$])(?:x\d{1,4}c\d+(?:[a-z]\d+)*|nid\d{4,})\b",
        "xname",
    ),
    Shape(
        3,
        "it names one piece of hardware",
        r"\w\w:\w\w:\w\w:",
        r"(?i)(?<![\w:])(?:[\da-f]{2}:){5}[\da-f]{2}(?![\w:])",
        "mac",
    ),
    Shape(3, "it names one disk", "/dev/", r"/dev/(?:[svh]d[a-z]\d*|xvd[a-z]\d*|nvme\d\w*|md\d+|rbd\d+)\b", "device"),
    Shape(3, "it names one machine", r"ip-\d", rf"{BEGIN}ip(?:-\d+){{4}}(?:\.{TAIL})?", "node"),
    Shape(
        3,
        "it is one machine's address",
        r"\d\.\d+\.\d+\.\d",
        r"(?<![\w.-])(?!127\.|0\.|255\.|169\.254\.|224\.|8\.8\.[84]\.|1\.1\.1\.1\b)(?:\d{1,3}\.){3}\d{1,3}"
        r"(?![\w.]|(?<=\.0)/\d)",
        "ip",
    ),
    Shape(
        3,
        "it is one moment",
        r"20\d\d",
        r"(?<![\w.])20[0-3]\d([-/])[01]\d\1[0-3]\d(?:[T ]\d\d:\d\d(?::\d\d)?Z?)?\b",
        "date",
    ),
    Shape(
        3,
        "it is one person's address",
        r"\w@\w",
        rf"{BEGIN}(?!git@|root@|ubuntu@|core@)[a-z][\w.+-]*@(?:example|gmail|email|domain|company){TAIL}",
        "email",
    ),
    Shape(
        3,
        "it looks like somebody's secret",
        r"[\w+/]{30}",
        r"(?<![\w/+.-])(?=[\w+]*\d)(?=[\w+]*[A-Z][a-z]+[A-Z\d])[A-Za-z\d+]{30,}={0,2}(?![\w/.-])",
        "secret",
    ),
    _word(
        4,
        "it is a made-up name",
        "(?i)my|some",
        r"(?i:(?!mysql|my\.cnf|mypy|mydump|myload|myisam|mycli|myr|myt[ho]|myst|some(?:thing\s|times|how))"
        rf"(?:my|some)[-_.]?[a-z]{TAIL})",
    ),
    _word(
        4,
        "it is a made-up name",
        "(?i)example",
        r"(?i:(?:[\w.-]+[._-](?=example[._-]\w)|[\w-]+[_-])?example(?:[._-][\w.-]*\w|\d)?)(?!/\w+\.)",
    ),
    _word(
        4,
        "it is a made-up name",
        "(?i)foo|baz|bla|doe|alice|acme|dummy",
        rf"(?i:(?:[\w-]+[_-])?(?:foo(?:/?bar)?|baz|blah?|(?:j|john|jane)[._]?doe|alice|acme|dummy)(?:[._-]{TAIL}|\d)?)",
    ),
    _word(2, "it is a made-up name", "bar|bob|test", r"(?:bar|bob|test[-_]?(?:user|\d+))"),
    _word(3, "it describes a value", "[-_]of[-_]", r"[a-z_]+[-_]of[-_][\w-]+"),
    _word(
        3,
        "it is in capitals, and names a value",
        "[A-Z]{2}",
        rf"(?:[A-Z][A-Z\d]*[_-](?:[a-z]{{2,3}}_)?)*(?:{NOUNS.upper()})\d?(?:-[A-Z]+)?(?![:-]\S)",
    ),
    _word(3, "it is in capitals, like a stand-in", "[A-Z]_[A-Z]", r"[A-Z][A-Z\d]*(?:_(?:[a-z]{2,3}_)?[A-Z\d]+)+"),
    _word(3, "it describes a value", "name|id|address", r"(?:[a-z]+[_-]){1,3}(?:name|id|address)(?![./:-]\w)"),
    _word(
        2,
        "it describes a value",
        "name|password|user",
        r"(?:(?:user|host|file|pod|node|db)name|password|user(?=@))(?![./-]\w)",
    ),
    Shape(1, "it is one version", r"\d\.\d+\.\d", r"(?<![\w.])v?\d+\.\d+\.\d+(?![\w.]*\d)", "version"),
    Shape(1, "it is one number", r"\d\d", r"(?<![\w$./:%+-])\d{2,}(?![\w.:/%-])", "id"),
    Shape(
        1,
        "it names one of several",
        r"[a-z.-]\d",
        rf"{BEGIN}(?!(?:sha|md|base|utf|ipv|x|amd|arm|python|el|rhel|tls|v|ec|s|k|"
        rf"(?:us|eu|ap|europe|asia)-[a-z]+)-?\d+s?\b)[a-z][a-z.-]*\d[\w.-]*(?<![.-]){END}",
    ),
    Shape(
        0,
        "it is given to a variable that names one thing",
        r"^(?:export )?\w+=",
        r"(?:(?<==)|(?<==[\"']))(?<!NAMESPACE=)(?<!NAMESPACE=.)[A-Za-z][\w.-]*(?=[\"']?$)",
    ),
)
NAMED_BY_PROSE = Shape(3, "the text gives it as an example", "", "", is_word=True)
SHOWN_ABOVE = Shape(1, "the page's sample output shows it", "", "", is_word=True)

SEARCHES = (
    r"\b(?:[ez]?grep|rg|awk|sed|jq|yq|echo|printf|tr|printenv|unset|export|read|declare|local|for|getconf|envsubst)\b"
)
# `before` is its command so far. `word_before` and `word` are given only for a shape that could be a plain word.
EXAMPLE = Table(
    Cue(2, "the page's sample output shows it", on="in_output"),
    Cue(2, "its sentence calls the command an example", on="in_example"),
    Cue(1, "the text says to use your own values", on="told_to_replace"),
    Cue(2, "it is given to a variable that names one thing", rf"(?i)\b\w*(?:{NOUNS}|ncn|bmc|osd)=[\"']?$", on="before"),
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
    Cue(-2, "", on="quoted_lower"),
    Cue(NEVER, "", on="is_variable"),
    Cue(NEVER, "", on="is_program"),
    Cue(NEVER, "", r"\bmktemp\b|\bsleep |\bchmod |\b(?:head|tail) -\w* ?$|<<-?['\"]?$|@sha256:$", on="before"),
    Cue(NEVER, "", r"https?://(?:raw\.|gist\.)?github\S*$", on="before"),
)

# In a console, the text or number by which one record is looked up.
LOOKUP = (
    rf"(?i)(?:\b(?:find|get|where|lookup|exists|fetch|by)\w*[?!]?[( ](?:[^()\n]{{0,200}}?(?::|=>|=) ?)?|"
    rf"(?<!\w)\w*(?:{NOUNS}) ?(?:=|:|i?like) ?|== ?)"
    r"(?:([\"'])(?P<text>[^\"'\n]{1,200})\1|(?P<number>\d+)\b)|\bENV\[[\"'](?P<key>\w+)"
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
    r"(?i:replac(?:e|ing)|substitut(?:e|ing)) (?:the )?(?:\w+ )?{_SEVERAL}{_NOUN} (?:with|by|for|as|acc\w+)\b"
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
