"""How stand-ins and example values look. The light ones count only with the cues in `values`."""

from typing import Literal, NamedTuple

NOUNS = (
    "names?|ids?|ip|address|addr|host|hostname|fqdn|domain|url|path|file|filename|dir|directory|key|token|password|secret"
    "|user|username|email|version|tag|number|port|namespace|pod|node|cluster|bucket|region|zone|project|branch|image"
    "|slug|date|string|value|uuid|pid|xname|nid|server|service|instance|device|interface|volume|database|env|environment"
)
BEGIN = r"(?<![\w$%.-])(?<!\W@)(?<!\$\{)"
END = r"(?![\w=])"
TAIL = r"[\w.-]*\w"
RANDOM = "[bcdfghjklmnpqrstvwxz0-9]"  # Kubernetes makes up names from these
HEX = r"(?=[a-fA-F\d]*\d[a-fA-F])[a-fA-F\d]"


class Shape(NamedTuple):
    """The first shape to take a stretch of text has it."""

    weight: int
    reason: str
    gate: str
    pattern: str
    noun: str = ""  # also the value's name, where its text would make a poor one
    kind: Literal["placeholder", "example"] = "example"
    is_word: bool = False  # it could as well be a word that a program searches for or knows
    is_phrase: bool = False  # no language or schema would have it for a name of its own


def _stand_in(reason: str, gate: str, pattern: str, noun: str = "") -> Shape:
    return Shape(5, reason, gate, pattern, noun, "placeholder")


def _word(weight: int, reason: str, gate: str, pattern: str, is_phrase: bool = False) -> Shape:
    return Shape(weight, reason, gate, BEGIN + pattern + END, is_word=True, is_phrase=is_phrase)


SHAPES = (
    # YOUR_NAME
    _stand_in("it says whose it is", "YOUR|[Yy]our", rf"{BEGIN}(?:(?:\w+_)?YOUR\w+|(?:\w+[-_])?[Yy]our{TAIL}){END}"),
    # __HOSTNAME__
    _word(3, "it is marked like a template's blank", "__[A-Z]", r"__[A-Z][A-Z\d_]*[A-Z\d]__"),
    # %USERNAME%, but not SQL's LIKE '%ERROR%'
    _stand_in(
        "it is marked like a template's blank",
        r"%\w+%",
        rf"(?<![%+])(?<!(?i:like) ['\"])%(?:[A-Z][A-Z_]{{2,}}\d?|[a-z_]*(?:{NOUNS}))%",
    ),
    # /path/to/key
    _stand_in(
        "it stands for a path",
        "(?i)path.?to",
        rf"(?<![\w$-])/?\w*(?i:path)(?:(?i:[/_-]to[/_-])|To(?=[A-Z]))[\w./-]*\w{END}",
        "path",
    ),
    # x.x.x.x
    _stand_in("it stands for an address", r"(?i)x\.x|a\.b", r"(?i)\b(?:(?:(?:\d+|x+)\.){3}x+|a\.b\.c\.d)\b", "ip"),
    # x.y.z
    _stand_in(
        "it stands for a version",
        r"(?i)[xy]\.[xyz]|a\.b",
        r"(?i)(?<![\w.])v?(?:(?:\d+|x)\.(?:[xy]\.[xz]|y)|a\.b\.c)(?![\w.])",
        "version",
    ),
    # YYYY-MM-DD
    _stand_in(
        "it stands for a date", "YYYY|yyyy", r"(?i)(?<![a-z])YYYY[-/]?MM(?:[-/]?DD(?:[T_-]?hh[:ms]*Z?)?)?\b", "date"
    ),
    # CHANGEME
    _stand_in(
        "it asks to be replaced",
        "(?i)change|replace|here|insert|to_be_",
        rf"(?i){BEGIN}(?:(?:change|replace)[-_]?me|to_be_\w+ed|[\w-]+[-_]here|(?:insert|replace_with)_[A-Z_]+){END}",
    ),
    # KEY=...
    _stand_in("it is left out", r"=['\"]?\.\.\.", r"(?:(?<==)|(?<==[\"']))\.\.\.(?=[\"']|$)", "value"),
    # _username_, which was meant to be in italics
    _stand_in("it is set off as a stand-in", r" _[a-z]", r"(?<= )_[a-z]+(?:[_-][a-z]+)*_(?=\s|$)"),
    # /users/:id
    _stand_in("it stands for a part of an address", "/:", r"(?<=\w/):[a-z_]{2,}(?=[/?\s\"']|$)"),
    # node-XX
    Shape(
        4,
        "it is crossed out",
        "xx|XX|NNN|yyy|zzz|-[XN]|Xn",
        rf"{BEGIN}(?=\w)[\w.-]*?(?:xxx|XX|XnY|NNN|yyy|zzz|(?<=[_.-])xx\b|(?<=[a-z]-)[XN]\b)[\w.-]*(?<![.-])",
    ),
    # web-7d9f8c6b54-x2k4q
    Shape(
        4,
        "it is a generated name",
        r"-\w{5}\b",
        rf"{BEGIN}[a-z][\w-]*-(?:{RANDOM}|[ae]){{8,10}}-{RANDOM}{{5}}{END}",
        "pod",
    ),
    # a UUID
    Shape(
        4,
        "it is a generated id",
        r"-\w{4}-\w{4}-",
        r"(?i)(?<![\w$])(?:[a-z]+-)?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b",
        "id",
    ),
    # i-0a1b2c3d
    Shape(
        4, "it is a generated id", r"-\w{8}", rf"{BEGIN}(?:i|vol|snap|sg|subnet|vpc|ami|eni)-[\da-f]{{8,17}}\b", "id"
    ),
    # web-7d9f
    Shape(
        3,
        "it is a generated name",
        r"-[a-z]*\d",
        rf"{BEGIN}[a-z][\w-]*-(?:(?=[a-z\d]*\d[a-z]){RANDOM}{{5}}|{HEX}{{4,}}){END}(?![.-]\w)",
        "name",
    ),
    # 9da39f44
    Shape(3, "it is a generated id", r"\d[a-fA-F]", rf"{BEGIN}(?:[\w.-]*[._-])?{HEX}{{7,}}(?:[._-]{TAIL})?{END}", "id"),
    # 01EKFZS4BHWGDNP0ZB7FEHFVYM
    Shape(3, "it is a generated id", r"[A-Z\d]{20}", rf"{BEGIN}(?=(?:[A-Z]*\d){{3}})[A-Z\d]{{20,}}{END}", "id"),
    # x3000c0s1b0
    Shape(
        4,
        "it names one piece of hardware",
        r"x\d+c|nid\d",
        r"(?<![\w$])(?:x\d{1,4}c\d+(?:[a-z](?:\d+|\[[\d,-]+\]))*|nid\d{4,})(?!\w)",
        "xname",
    ),
    # a MAC address
    Shape(
        3,
        "it names one piece of hardware",
        r"\w\w:\w\w:\w\w:",
        r"(?i)(?<![\w:])(?:[\da-f]{2}:){5}[\da-f]{2}(?![\w:])",
        "mac",
    ),
    # /dev/sdb
    Shape(3, "it names one disk", "/dev/", r"/dev/(?:[svh]d[a-z]\d*|xvd[a-z]\d*|nvme\d\w*|md\d+|rbd\d+)\b", "device"),
    # ip-10-0-1-7
    Shape(3, "it names one machine", r"ip-\d", rf"{BEGIN}ip(?:-\d+){{4}}(?:\.{TAIL})?", "node"),
    # 10.2.0.17
    Shape(
        3,
        "it is one machine's address",
        r"\d\.\d+\.\d+\.\d",
        r"(?<![\w.-])(?!127\.|0\.|255\.|169\.254\.|224\.|8\.8\.[84]\.|1\.1\.1\.1\b)(?:\d{1,3}\.){3}\d{1,3}"
        r"(?![\w.]|(?<=\.0)/\d)",
        "ip",
    ),
    # 2024-03-13
    Shape(
        3,
        "it is one moment",
        r"20\d\d",
        r"(?<![^\W_])(?<!\.)20[0-3]\d([-/])[01]\d\1[0-3]\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?Z?)?\b",
        "date",
    ),
    # backup_20240313
    Shape(3, "it is one moment", r"20\d{6}", rf"{BEGIN}[\w.-]*?(?<!\d)20[12]\d[01]\d[0-3]\d[\w.-]*(?<![.-])", "name"),
    # osd.3
    Shape(3, "it names one disk", r"osd[.-]\d", rf"{BEGIN}[a-z-]*osd[.-]\d+{END}", "osd"),
    # jo@example.com
    Shape(
        3,
        "it is one person's address",
        r"\w@\w",
        rf"{BEGIN}(?!git@|root@|ubuntu@|core@)[a-z][\w.+-]*@(?:example|gmail|email|domain|company){TAIL}"
        rf"|{BEGIN}[a-z]+\.[a-z]+@(?![\w.-]*gserviceaccount)[a-z][\w-]*\.{TAIL}",
        "email",
    ),
    # a long run of letters and digits
    Shape(
        3,
        "it looks like somebody's secret",
        r"[\w+/]{30}",
        r"(?<=[=:\"'])(?=[\w+]*\d)(?=[\w+]*[A-Z][a-z]+[A-Z\d])[A-Za-z\d+]{30,}={0,2}(?![\w/.\\-])",
        "secret",
    ),
    # IDENTIFIED BY 'hunter2'
    Shape(
        3,
        "it is a password",
        "(?i)(?:password|by) '",
        r"(?i)(?:(?<=\bpassword ')|(?<=identified by '))[\w@#%+.!-]+(?=')",
        "password",
    ),
    # "Describe the change"
    Shape(
        4,
        "it describes a value",
        r"[\"'][A-Za-z]+ ",
        r"(?<=[ =\[,(][\"'])(?i:describe|insert|your|my|new|some|an? (?:short|brief)|(?:the )?(?:\w+ )?(?:name|id|"
        r"reason|description|title|message)(?= (?:of|for|here|goes)\b)) [\w ,.-]{2,80}(?=[\"'])",
        "text",
        is_word=True,
    ),
    # "FULL TEXT OF THE NOTE"
    Shape(
        3,
        "it describes a value",
        "[A-Z] [A-Z]",
        r"(?<=[\"'%/])(?!SHOW|SELECT|SET|USE|DROP|CREATE|ALTER|FLUSH|CLUSTER|CONFIG|CLIENT)"
        rf"(?=[A-Z ]*\b(?:{NOUNS.upper()}|TEXT)\b)[A-Z]{{2,20}}(?: [A-Z]{{1,20}}){{1,12}}(?=[\"'%/])",
        "text",
    ),
    # my-cluster
    _word(
        5,
        "it is a made-up name",
        "(?i)my|some",
        r"(?i:(?!mysql|my\.cnf|mypy|mydump|myload|myisam|mycli|myr|myt[ho]|myst|some(?:thing\s|times|how))"
        rf"(?:(?:my|some)[-_.]?|[a-z]+[-_](?:my|some)[-_])[a-z]{TAIL})",
    ),
    # shop.example.com
    _word(
        4,
        "it is a made-up name",
        "(?i)example",
        r"(?i:(?:[\w.-]+[._-](?=example[._-]\w)|[\w-]+[_-])?example(?:[._-][\w.-]*\w|\d)?)(?!/\w+\.)",
    ),
    # foo
    _word(
        4,
        "it is a made-up name",
        "(?i)foo|baz|bla|doe|alice|acme|dummy",
        rf"(?i:(?:[\w-]+[_-])?(?:foo(?:/?bar)?|baz|blah?|(?:j|john|jane)[._]?doe|alice|acme|dummy)(?:[._-]{TAIL}|\d)?)",
    ),
    # abc123
    _word(
        4,
        "it is a made-up name",
        "(?i)abc|xyz|123",
        rf"(?i:(?:\w[\w-]*[_-])?(?:(?:abc(?:d|def?g?)?|xyz)\d*|[a-z]*0?123(?:4(?:5\d*)?)?[a-z]*)(?:[._-]{TAIL})?)",
    ),
    # new-hostname, test-app
    _word(
        3,
        "it is a made-up name",
        "(?i)new|old|other|sample|test|demo|fake|target|desired|existing",
        rf"(?i:(?:new|old|(?:an)?other|sample|test|demo|fake|target|desired|existing)(?:[_-](?:[a-z]+[_-])?)?"
        rf"(?:{NOUNS}|app|org|team|repo|repository|table|schema|role)"
        rf"(?<!new-project)(?<!new-app)(?:\.{TAIL})?)(?![-/]\w)",
    ),
    # certificate.crt
    _word(
        3,
        "it describes a value",
        r"(?i)(?:file|name|cate|key)\.",
        r"(?i:file(?:name)?\d?|certificate|private_?key)\.[a-z]{2,4}",
        is_phrase=True,
    ),
    # bar
    _word(2, "it is a made-up name", "bar|bob|test", r"(?:bar|bob|test[-_]?(?:user|\d+))"),
    # name-of-task, code-from-phone, addressOfSwitch
    _word(
        3,
        "it describes a value",
        "[-_](?:of|you|from|or)[-_]|the[-_]|Of[A-Z]",
        r"(?!(?:out|end)-of)(?:(?:[^\W_]+[-_]){1,4}(?:of|you)[-_]|the[-_]|[a-z]+Of(?=[A-Z])"
        rf"|\w*(?i:{NOUNS}|code)[-_](?:from|or)[-_]|\w+_or_(?=[A-Z])){TAIL}",
        is_phrase=True,
    ),
    # NODE_ID
    _word(
        3,
        "it is in capitals, and names a value",
        "[A-Z]{2}",
        rf"(?:[A-Z][A-Z\d]*[_-](?:[a-z]{{2,3}}_)?)*(?:[A-Z]*(?=NAME))?(?:{NOUNS.upper()})\d?(?:-[A-Z]+)?(?![:-]\S)",
    ),
    # STORAGE_CLASS
    _word(3, "it is in capitals, like a stand-in", "[A-Z]_[A-Z]", r"[A-Z][A-Z\d]*(?:_(?:[a-z]{2,3}_)?[A-Z\d]+)+"),
    # SPACE, RACK-NUMBER
    Shape(
        3,
        "it is in capitals, like a stand-in",
        "[A-Z]{3}",
        r"(?:(?<=[ @])|(?<=[a-z]=)|(?<=\w/))(?:[A-Z]{4,}|APP|ORG|[A-Z]{2,}(?:-[A-Z]+)+)(?=[\s/]|$)",
        is_word=True,
    ),
    # pod_name
    _word(3, "it describes a value", "name|id|address", r"(?:[a-z]+[_-]){1,3}(?:name|id|address)(?![./:-]\w)"),
    # proxy:port, s3://bucket
    _word(3, "it describes a value", ":port|//bucket", r"(?:[a-z]+:port|(?<=://)bucket(?![.-]))"),
    # username, root_password, podName
    _word(
        2,
        "it describes a value",
        "name|pass|user|Name|I[dD]|[_-](?:slug|token|ip|url|path|number|email)|server|host",
        r"(?:[A-Z]?[a-z]*name|(?:[a-z]+[_-]?)?passw(?:or)?d|[A-Za-z]+_(?:user|pass)|user(?=[@:])|(?<=user:)pass"
        r"|[A-Z]?[a-z]+(?:Name|Id|ID)"
        r"|(?:[a-z]+[_-]){1,3}(?:slug|token|ip|url|path|number|email)|(?<=//)(?!local|api)[a-z]*(?:server|host))"
        r"(?<!rename)(?<!\buname)(?<!dirname)(?<!basename)(?<!\bname)(?![.-]\w)(?!(?<!server)(?<!host)/\w)",
    ),
    # rake 'users:drop[jo,eu]'
    Shape(
        3,
        "it is what a task is applied to",
        r"\b(?:rake|rails) .*\w\[|^\w+:[\w:]+\\?\[",
        r"(?:(?<=\w\[)|(?<=,)|(?<=, )|(?<=[\[,][\"']))(?!true|false)[\w/][\w ./:@-]{0,200}"
        r"(?=[\"']?(?:,[^\[\]\n]{0,400})?\\?\])",
    ),
    # git switch -c fix-typo
    Shape(
        3,
        "it is the reader's own to name",
        r"git (?:checkout -b|switch -c|config .*user\.)",
        r"(?:(?<=checkout -b )|(?<=switch -c )|(?<=user\.email )|(?<=user\.name ))[\w./@-]+(?=\s|$)"
        r"|(?:(?<=user\.email [\"'])|(?<=user\.name [\"']))[\w .@-]+(?=[\"'])",
    ),
    # api.shop.com
    Shape(
        1,
        "it names one site",
        r"\w\.\w+\.[a-z]",
        rf"(?<!//){BEGIN}(?:[a-z][\w-]*\.){{2,}}(?:com|net|org|io|gov|uk|internal)\b(?![./])",
        "domain",
    ),
    # 1.2.3
    Shape(1, "it is one version", r"\d\.\d+\.\d", r"(?<![\w.])v?\d+\.\d+\.\d+(?![\w.]*\d)", "version"),
    # 4821377
    Shape(3, "it is one record's number", r"\d{6}", r"(?<![\w$.:%+-])[1-9]\d{5,9}(?![\w.:%-])", "id"),
    # 48213
    Shape(1, "it is one number", r"\d\d", r"(?<![\w$./:%+-])\d{2,}(?![\w.:/%-])", "id"),
    # web-01
    Shape(
        2,
        "it names one of several",
        r"[a-z]0\d|-\d\d",
        rf"{BEGIN}[a-z][a-z.-]*(?:0\d{{1,3}}|(?<=-)\d\d)(?:[.-][a-z][\w.-]*\w)?{END}(?![.-]\d)",
    ),
    # cluster1-db-0
    Shape(
        2,
        "it names one of several",
        r"[a-z]-?\d",
        rf"{BEGIN}(?:[a-z]+-)*(?:{NOUNS}|worker|master|app|tenant|pool|disk|table)-?\d{{1,2}}(?:[.-]{TAIL})?{END}",
    ),
    # mon-b, web-qzxv4, worker@2
    Shape(
        2,
        "it names one of several",
        r"-(?:[a-e]|\w{5})\b|@\d",
        rf"{BEGIN}[a-z][\w-]*(?:-[a-e]|-(?!http){RANDOM}{{5}}|@\d{{1,3}})(?![\w=.-])",
    ),
    # web-1
    Shape(
        1,
        "it names one of several",
        r"[a-z.-]\d",
        rf"{BEGIN}(?!(?:sha|md|base|utf|ipv|x|amd|arm|python|el|rhel|tls|v|ec|s|k|"
        rf"(?:us|eu|ap|europe|asia)-[a-z]+)-?\d+s?\b)[a-z][a-z.-]*\d[\w.-]*(?<![.-]){END}",
    ),
    # SYSTEM=eniac
    Shape(
        0,
        "it is given to a variable that names one thing",
        r"^(?:export )?\w+=",
        r"(?:(?<==)|(?<==[\"']))(?<!NAMESPACE=)(?<!NAMESPACE=.)[A-Za-z][\w.-]*(?=[\"']?$)",
    ),
)
NAMED_BY_PROSE = Shape(3, "the text gives it as an example", "", "", is_word=True)
ECHO = Shape(3, "it only repeats what it is given for", "", "")
ANY_OPERAND = Shape(0, "it is an example further up", "", "", is_word=True)
SHOWN_ABOVE = Shape(1, "the page's sample output shows it", "", "", is_word=True)
