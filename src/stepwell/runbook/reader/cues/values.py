"""What the text around a word says about whether it stands in for the reader's own value."""

from stepwell.runbook.reader.cues.shapes import NOUNS
from stepwell.runbook.reader.cues.weighing import NEVER, Cue, Table

SEARCHES = (
    r"\b(?:[ez]?grep|rg|awk|sed|jq|yq|echo|printf|tr|printenv|unset|(?:export|declare|local)(?!.*=)|read|for"
    r"|getconf|envsubst)\b"
)
# What there are many of, with names that differ from one system or incident to the next.
INSTANCES = (
    "po|pods?|nodes?|pvc?|vmi?|(?:cron)?job|backup|branch|machine|host|instance|volume|snapshot|bucket|pool|user|queue"
    "|index|session"
)
NAMING_OPTIONS = (
    "name|id|ip|host|user|email|password|project|bucket|cluster|pool|domain|node|slug|org|(?<!name)space|tenant"
)
# Capitals that programs know.
KEYWORDS = (
    "HEAD|GET|PUT|POST|PATCH|DELETE|OPTIONS|TCP|UDP|ICMP|HTTPS?|SSL|TLS|RSA|PEM|DER|JSON|YAML|CSV|UTC|GMT|EOF|EOT|END"
    "|ALL|ANY|NONE|NULL|TRUE|FALSE|YES|OFF|DEBUG|INFO|WARN(?:ING)?|ERROR|READY|ACTIVE|README|LICENSE|CHANGELOG|TODO"
    "|(?:SIG)?(?:HUP|INT|QUIT|KILL|TERM|STOP|CONT|ABRT)|ERR|EXIT|SELECT|SHOW|FROM|WHERE|AND|NOT|PING|[A-Z]+ED"
)
# `before` is its command so far, and a `phrase` is that with the word. `before`, `any_word` and the facts are given for
# every shape; the rest only for one that could be a plain word.
EXAMPLE = Table(
    Cue(2, "the page's sample output shows it", on="in_output"),
    Cue(2, "its sentence calls the command an example", on="in_example"),
    Cue(2, "a command above has a value in its place", on="filled_above"),
    Cue(1, "", on="in_company"),
    Cue(3, "it is passed to a function that the page defines", on="is_argument"),
    # What an example ends with is most often the thing that it is an example of.
    Cue(1, "", r"^(?!helm repo|git clone)(?:\S+ +){2,}(?:\w+[./:@_-]\S+|[\"'][\w ]+)$", on="last_operand"),
    Cue(1, "", r"(?<![\w-])(?:start|stop|restart|reload|reboot|remove|rm|disable|enable) $", on="before"),
    Cue(1, "", r"^(?:export )?\w+=[\"']?$|[?&]\w+=$", on="before"),
    Cue(1, "the text says to use your own values", on="told_to_replace"),
    Cue(
        1,
        "it is given to a variable that names one thing",
        rf"(?i)^(?:export )?\w*(?:{NOUNS}|ncn|bmc|osd|template|session)(?<!port)s?=[\"']?$",
        on="before",
    ),
    Cue(
        2,
        "it picks out one thing",
        r"(?i)(?:\bkill(?: -\w+)?|[ (_-](?:p?id|nids?)s?|\bfind\(|_backend\()[ =:]*$",
        on="before",
    ),
    Cue(2, "it picks out one thing", r"\b(?:ceph|rbd) .*\b(?:osd|out|in|down|rm|purge|destroy|repair) $", on="before"),
    Cue(
        1,
        "",
        rf"(?:--[\w-]*(?:{NAMING_OPTIONS})s?[ =]|--limit[ =]|\w@|(?<![\w-])(?:{INSTANCES})/|(?<![\w-])(?:{INSTANCES}"
        r"|logs|exec|rsh|ssh|port-forward|drain|(?:un)?cordon|ping|dig|nslookup|checkout|delete \w+|node (?:show|edit))"
        r"(?: +(?:-[ncLli] \S+|-[itfANv]+|--[\w-]+=\S+)){0,6} +)[\"']?$",
        on="before",
    ),
    Cue(1, "", r"(?:\s-[A-Za-z][ =]?|://|\w:)$", on="word_before"),
    Cue(1, "", on="page_has_foo"),
    Cue(-1, "", on="is_spoken_of"),
    Cue(-2, "", r"\b(?:apt|apt-get|yum|dnf|zypper|brew|apk) (?:-\S+ )*(?:install|add) ", on="before"),
    Cue(-2, "", on="is_round"),
    Cue(-2, "", SEARCHES, on="word_before"),
    Cue(
        -3, "", r"^(?:true|false|default|root|admin|all|main|master|list|ls|get|show|status|create|delete)$", on="word"
    ),
    Cue(-3, "", r"^(?:us|eu|ap|ca|sa|europe|asia)-[a-z-]+\d(?:-?[a-f])?$|^(?:[\w-]+-system|localhost)$", on="any_word"),
    Cue(-3, "", r"\s-o[ =]?(?:[\w,]*,\w+|[A-Z]+|[a-z_-]+)$|\b(?:rake|rails) \w+:[\w:]*$", on="phrase"),
    # A subcommand, a query, a setting, or a workload or file that the product itself names.
    Cue(
        -3,
        "",
        r"(?:^|\s)[^-\s'\"]\S* [a-z]+$|[ '\"]\w+:[\w-]+$"
        r"|\b(?<!delete )(?:deploy\w*|sts|statefulset|ds|daemonset|svc|service\w*)[ /]\S*$"
        r"| (?:-[ncol]|--(?:namespace|container|output|selector|tail|sort-by|type))[ =]\S+$|\.(?:ya?ml|sh|py|conf)$"
        r"|(?<![\w-])(?:[ez]?grep|sed|awk|jq|yq|cut|tr|sort|head|tail|echo) ",
        on="operand_phrase",
    ),
    Cue(
        -5,
        "",
        rf"(?<![A-Z])(?:{KEYWORDS})$|\b(?:ip6?tables|dig|host|nslookup|redis-cli|[ez]?grep|echo|printf|trap)\b"
        r"(?!.*(?:NAME|HOST|DOMAIN|KEY|ADDRESS|IP|ID)$)"
        r"|[-_](?i:type|state|status|protocol|level|mode|class|role|sku|tier|action|policy)[ =]"
        r"(?!TYPE|STAT|PROTO|LEVEL|MODE|CLASS|ROLE)[A-Z]+$",
        on="capitals_phrase",
    ),
    Cue(
        -3,
        "",
        r"(?:\s-e|--(?:env|output|\w*_?format|sort\S*|build-arg|property|query|field\S*)|columns=\S*"
        r"|jsonpath=.*)[ =]?[\w,]*$",
        on="word_before",
    ),
    Cue(
        -3,
        "",
        r"(?:\bconfig(?: --\w+)*(?: [gs]et)?|ENV\[.|environ\[.|\bkubectl .*-l|\b(?:aws|gcloud|az|cray)"
        r"(?: [a-z][a-z\d-]*)+) ?$",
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
    Cue(-1, "", rf"^(?!.*(?:{NOUNS.upper()}|PASS)$)[A-Z\d_-]+$", on="quoted_word"),
    Cue(-3, "", r"_type=$|Name=$", on="lower_before"),
    # Where one of the page's variables is named, and its value is not meant.
    Cue(
        NEVER,
        "",
        rf"^\(|\(\(|\$\{{|\[$|(?:-v|--arg\w*|(?i:env|var)\w*\W*) ?$|{SEARCHES}(?!.*>)"
        r"|\b(?:let|getopts|mapfile|readarray|readonly|typeset|select|set|\w*env|secrets?|variables?)\b",
        on="before_variable",
    ),
    Cue(NEVER, "", on="is_program"),
    Cue(NEVER, "", on="is_assigned"),
    Cue(NEVER, "", r"\bmktemp\b|\bsleep |\bchmod |\b(?:head|tail) -\w* ?$|<<-?['\"]?$|@sha256:$", on="before"),
    # A scratch folder's name is often generated, and is then the very one that is meant.
    Cue(NEVER, "", r"(?<![\w.])(?:/var)?/tmp/\S*$", on="before_folder"),
    Cue(-2, "", r"https?://(?:raw\.|gist\.)?github\S*$", on="before"),
)

# What an option or a variable is given.
GIVEN = r"(?: --|^(?:export )?(?=\w+=))([A-Za-z][\w-]*+)(?:=| +)[\"']?([A-Za-z][\w-]*)(?=[\s\"']|$)"

# In a console, the text or number by which one record is looked up, and the words that one is given.
LOOKUP = (
    rf"(?i)(?:\b(?:find|get|where|lookup|exists|fetch)\w*(?:[?!]?\(|(?<=_by) )(?:[^()\n]{{0,200}}?(?::|=>|=) ?)?|"
    r"::\w+\.new\(|"
    rf"(?<!\w)\w*(?:{NOUNS}) ?(?:=|:|i?like) ?\[?|== ?)"
    r"(?:([\"'])(?P<text>[^\"'?\n]{2,200})\1|(?P<number>\d+)\b)|\bENV\[[\"'](?P<key>\w+)"
    r"|(?:: |= )\"(?P<phrase>(?-i:[A-Z])\w* [^\"\n]{2,200})\"|\.find\((?P<unset>\w+_id)\)"
)
CALLS_IT_EXAMPLE = (
    r"(?i)\b(?:for example|e\.g\b\.?|for instance|such as|suppose|say|in (?:this|the following|our) example)"
)
TELLS_TO_REPLACE = (
    r"(?i)\b(?:replac|substitut|adjust|appropriate|accordingly|as needed|your own|to match|desired|particular"
    r"|a (?:specific|given|single)|affected|in question|chosen|relevant|(?:name|id) of (?:the|your)"
    r"|(?:previous|last|prior) (?:step|command)|set .{0,40}\b(?:to|with) (?:the|your) )"
)

# Whether a word that the prose sets off as code, in bold or in quotes is declared to be an example. `before` and
# `after` are the rest of its sentence, and `around` is both, with a NUL for the word.
MARKED = r"`([^`\n]+)`|\*\*?([\w./@:-]+)\*|\"([\w./@:-]+)\""
SENTENCE_END = r"(?<!e\.g)(?<!i\.e)[.!?]\s|\n\s*(?:[-*|#]|\d+\.|```|~~~)|```"
MENTION_GATE = ("example", " case", "replac", "substitut", "assum", "suppose", "here ", "here,", "your")
_THIS_EXAMPLE = r"\b(?:(?:this|these|our|following|above|below) examples?|examples? (?:below|above|here))\b"
_IS = r"(?:is|are|be|its|it's|that's|uses?|using|used|named|called|for|with|of|have|on|at)(?: the| an?)?"
MENTION = Table(
    Cue(3, "", rf"{_THIS_EXAMPLE}(?:[,:]?(?: the)?|[^`]{{0,70}} {_IS}(?: [\w-]+)?)$", on="before", gate="example"),
    Cue(
        3,
        "",
        r"(?:\bin (?:this|our|my) case,?(?: [\w' ]{1,30} (?:is|creating|using)| it'?s(?: at)?)?|\w here is)$",
        on="before",
    ),
    Cue(3, "", r"\b(?:assum(?:e|es|ing)|suppose)\b[^`]{0,60} (?:is|named|called)$", on="before"),
    Cue(
        3,
        "",
        r"^(?:[\w-]+ ){0,2}(?:(?:is (?:used |just |only )?(?:as )?|as )(?:an|the|our) example\b"
        rf"|(?:is used )?in (?:the )?{_THIS_EXAMPLE}|in (?:this|our) case\))",
        on="after",
    ),
    r"\b(?:replac(?:e|ing)|substitut(?:e|ing)|chang(?:e|ing))(?: [\w`,-]+){0,6} \0[^.]{0,60}? (?:with|to|by|for) "
    r"(?:your|the (?:actual|appropriate|correct|desired|real|name|id))\b",
    r"\breplac(?:e|ing) .* with .*(?:,| and) \0 with (?:the|your|an?) ",
    r"(?:^|[,(] ?)where \0 is (?:your|the (?:[\w-]+ ){0,2}(?:name|id|address|path|number))\b",
    on="around",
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
