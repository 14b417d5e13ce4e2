"""What marks a block as a file to save, or as input for a console."""

from stepwell.runbook.reader.cues.sentences import RUNS
from stepwell.runbook.reader.cues.weighing import NEVER, Cue, Table

SUFFIXES = (
    "ya?ml|json|sh|bash|sql|txt|conf|cfg|cnf|ini|toml|env|py|rb|rake|js|tf|tfvars|xml|csv|repo|service|properties|ldif"
)
FILE_NAME = (
    r"(?!\w+://|\d|v\d)(?:[\w~.$<>{}/-]*[\w>}]\.(?:"
    + SUFFIXES
    + r"|list|rules|hcl|j2|go|ts|html|md|pem|crt|timer|jsonnet)"
    r"|(?:[\w~./-]*/)?(?:\.(?!spec|status|metadata|data)[a-z][\w.-]+|[A-Za-z][a-z]{2,6}file)|"
    r"(?:~|/etc|/usr|/opt|/var|/root|/home|/tmp)/[\w.<>/-]*[\w>])"
)
FILE = (
    rf"(?:\bfile\b|\bscript\b|\bmanifest\b|`{FILE_NAME}`|\b[\w-]+\.(?:{SUFFIXES})\b|\bcrontab\b|\bprofile\b|\b"
    r"(?:gem|rake|make|docker)file\b)"
)
IT = r"(?:following|this|these|below|it|lines?|contents?)"
GAP = r"(?:[^.]|\.\S)"  # within one sentence
MAY_NAME_FILE = r"file|script|manifest|\.\w|/|crontab|content"
CREATES = (
    r"\b(?:creat(?:e|ing)|write|make(?! sure)|prepare)\b"
    rf"(?:(?! from | using | with | by | (?:and|then) (?:edit|update|modify|change|add) ){GAP}){{0,70}}{FILE}"
)
CHANGES = r"\b(?:edit(?:ing)?|modify|update|adjust|amend|changes?|add(?:ing)?|insert)\b"
CHANGES_FILE = r"\b(?:add|insert|change|remove|uncomment) (?:an?|the|this) (?:\w+ )?line\b"
REPLACES = r"\breplace (?:the|its) contents?\b|\b(?:following|these) contents?\b"
SAVES = (
    rf"\b(?:save|copy|paste|put|place|store|write)\b{GAP}{{0,30}}\b{IT}\b{GAP}{{0,50}}\b"
    rf"(?:to|in|into|as)\b{GAP}{{0,60}}{FILE}"
)
ADDS = (
    rf"\b(?:add(?:ing)?|append|insert)\b{GAP}{{0,40}}\b{IT}\b{GAP}{{0,60}}\b(?:to|in|into)\b{GAP}{{0,60}}{FILE}"
    rf"|{FILE}.{{0,80}}\b(?:add|append|insert)(?:ing)? (?:the following|this|these)"
)
EDITS = (
    r"\b(?:edit(?:ing)?|modify|update|adjust|amend|change|set(?:ting)?|specify|add|insert|create|replace|configure)\b"
)


# `lead` is the paragraph before the block, and `passage` all since the last block.
IS_FILE = Table(
    Cue(4, "the text says to save it", SAVES, "lead", MAY_NAME_FILE),
    Cue(4, "the text says to add it to a file", ADDS, "lead", r"\b(?:add|append|insert)"),
    Cue(3, "the text says to create the file", CREATES, "lead", "creat|write|make|prepare"),
    Cue(2, "the text says to create the file", CREATES, "passage", "creat|write|make|prepare"),
    Cue(2, "the text gives it as a file's contents", r"\b(?:following|this|these) contents?\b", "lead"),
    Cue(2, "a command reads a file of this kind, which nothing else makes", on="is_read"),
    Cue(1, "the text says to change a file", EDITS, "lead_of_settings"),
    Cue(
        1, "the text says to change a file", r"\b(?:file|config|configuration|manifest|inventory)\b", "lead_of_settings"
    ),
    Cue(2, "the text says to change a file", rf"^in `{FILE_NAME}`:?$", "lead_of_settings", "^in `"),
    Cue(1, "", r"\b(?:following|this|these|below|as follows|like so)\b|:$", "lead_of_settings"),
    Cue(1, "", on="is_named"),
    Cue(-2, "", on="no_order"),
    Cue(1, "", on="is_script"),
    Cue(-3, "", on="is_commands"),
    Cue(3, "", rf"\b{IT} (?:lines?|contents?|entry|entries|snippet|to)\b", "lead_of_commands"),
    Cue(-3, "", RUNS, "lead_of_commands"),
    Cue(NEVER, "", r"\balready (?:includes|has|contains)\b[^.]*$", "lead"),
    Cue(NEVER, "", on="writes_it"),
    Cue(NEVER, "", on="is_output"),
    Cue(
        NEVER,
        "",
        r"\b(?:will|should|would) (?:\w+ly )?(?:add|create|write)\b(?<!you should create)(?<!you should add)",
        "lead",
    ),
)
TO_EDIT = (
    r"(?:(?:^|[.,:;*] |\b(?:(?<=\w )to|should|must|can|and|then|is|now|please|also|just) )"
    r"(?:edit|modify|update|adjust|amend|change|set|specify|add|insert|replace|configure|define|include|uncomment|put)"
    r"|\bby (?:editing|modifying|updating|changing|setting|specifying|adding|defining))\b"
)
SHOWS_RESULT = (
    r"\b(?:output|response|returns?|already|(?:will|should|would) (?:see|show|get)|will (?:be similar|look))\b[^.]*$"
)
IS_CHANGE = Table(
    Cue(3, "the text says to change these settings", TO_EDIT, "lead"),
    Cue(
        2,
        "the text says to change these settings",
        r"(?:^|[.,] )(?:edit|modify|update|change|set|specify|add)\b",
        "passage",
    ),
    Cue(1, "", r"\b(?:example|following|like|follows)\b.{0,40}:$", "lead"),
    Cue(
        NEVER,
        "",
        SHOWS_RESULT,
        "lead",
    ),
)
APPENDS = r"\bappend\b|\b(?:at|to) the (?:end|bottom) of (?:the |your )?(?:file|`)(?![^.]*\b(?:section|block|list)\b)"
WITHIN = r"\b(?:section|stanza|block|under|top of|beginning of|above|before|after|inside|replac\w+)\b"
ELIDED = r"(?m)^\s*(?:#\s*)?(?:\.{3,}|…|\[\.\.\.\])\s*$"
# A part of a file must not take the place of the whole.
IS_PART = Table(
    Cue(3, "", ADDS, "lead"),
    Cue(3, "", APPENDS, "lead"),
    Cue(3, "", ELIDED + r"|\A +\S", "code"),
    Cue(3, "", on="not_created"),
    Cue(3, "", r"\b(?:section|stanza|block|under|end of|existing|bottom of|top of)\b", "lead"),
    Cue(
        3,
        "",
        r"(?:^|/)(?:\.\w*rc|\.\w*profile|\.gitconfig|hosts|fstab|config|sudoers|authorized_keys|crontab)$",
        "path",
    ),
)

# A shell block that is not to be run as it stands.
SHOWS_FILE = Table(
    Cue(3, "", ADDS, "plain", r"\b(?:add|append|insert)"),
    Cue(
        3,
        "",
        rf"\b(?:put|paste|save|write|place)\b.{{0,40}}\b{IT}\b.{{0,40}}\b(?:to|in|into|as)\b.{{0,60}}{FILE}",
        "plain",
        "put|paste|save|write|place",
    ),
    Cue(3, "", rf"{FILE}.{{0,80}}\b(?:contain(?:s|ing)?:|looks? (?:\w+ )?like)", "plain", "contain|look"),
    Cue(3, "", r"\b(?:following|this|these) (?:contents?\b|(?:lines?|entry|entries|settings?|snippet|stanza):?$)"),
    Cue(3, "", r"^\W*(?:an? )?(?:example|sample) (?:\S+ ){0,3}(?:file|config|configuration|entry):?$"),
    Cue(3, "", rf"^`{FILE_NAME}`:?$", "plain", "^`"),
    Cue(NEVER, "", RUNS),
)

CONSOLE_TAGS = {
    **dict.fromkeys(
        ("sql", "psql", "pgsql", "plpgsql", "postgres", "postgresql", "mysql", "sqlite", "tsql", "cql"), "sql"
    ),
    **dict.fromkeys(("ruby", "rb", "irb", "rails"), "ruby"),
    **dict.fromkeys(("redis", "redis-cli"), "redis"),
    **dict.fromkeys(("mongo", "mongodb", "mongosh"), "mongo"),
    **dict.fromkeys(("pycon", "ipython"), "python"),
}
# For each language: the command that opens its console, its prompt, a statement's start, and its name in prose.
OPENERS = {
    "sql": r"\b(?:psql|mysql|mariadb|sqlite3|cqlsh|clickhouse-client|dbconsole|dbshell)\b(?![-./])",
    "ruby": r"rails (?:c|console)\b|\b(?:irb|pry)$|\bapp[_-]console\b",
    "redis": r"\bredis-cli\b",
    "mongo": r"\bmongo(?:sh)?\b(?![-./])",
    "python": r"(?:^|\s)i?python[\d.]*$|(?:manage\.py|django-admin|sentry) shell(?:_plus)?$",
}
PROMPTS = {
    "sql": r"[\w-]+=[*!]?[#>](?= |$)|(?:postgres|template1)#(?= )"
    r"|(?:mysql|sqlite|cqlsh(?::\w+)?|MariaDB \[.*?\]|MySQL \[.*?\])>",
    "ruby": r"irb(?:\([^)]*\))?[:\d]*[>*\"']|\[\d+\] pry\([^)]*\)[>*]|(?:\[ ?\w+ ?\] )?"
    r"(?:production|staging|development)>|[\w-]+\((?:prod|dev|stag)\w*\)>|>>(?= [A-Za-z])",
    "redis": r"(?:redis ?)?[\w.-]+:\d{4,5}(?:\[\d+\])?(?:\(TX\))?>|redis>",
    "mongo": r"[\w-]+:(?:PRIMARY|SECONDARY)>|mongos?>",
    "python": r">>>|In \[\d+\]:",
}
CONTINUATION = r"\s*(?:[\w-]+[-('$]\*?[#>]|[-'\"`]>|\.\.\.[:>]?)(?: |$)"
STATEMENTS = {
    "sql": r"(?is)(?:select\s.*(?:\bfrom\b|;|\()|insert\s+into\s|update\s+\S+\s+set\s|delete\s+from\s|explain\s+"
    r"(?:analyze|select|\()"
    r"|(?:create|alter|drop)\s+(?:unique\s+)?(?:table|index|database|user|role|extension|schema|view"
    r"|system)\s|with\s+(?:recursive\s+)?\w+(?:\s*\([^()]*\))?\s+as\s*\(|grant\s[^\n]*\sto\s"
    r"|(?:grant|revoke|show|use|set|vacuum|reindex|analyze|truncate|begin|commit|rollback|start|kill|pragma|flush)\b[^\n]*;|\\"
    r"(?:[cdlqx]|d[a-z]\+?|copy|timing)(?:\s|$)|\.(?:tables|schema|mode|headers)\b)",
    "ruby": r"(?:\w+ = )?(?:::)?[A-Z]\w*(?:::[A-Z]\w*)*\.[a-z_]+[?!]?(?:[(.]| [{d:\"']|$|\n)(?<!\.md)(?<!\.txt)",
    "mongo": r"(?:db|rs|sh)\.[\w.]+\(",
}
SQL_VERB = r"(?i)\s*(?:(?:select|insert|update|delete|create|alter|drop|with|explain|show|grant) +[^\s|]|\\\w)"
REDIS_COMMAND = (
    r"(?:[A-Z]{3,}|info|keys|set|get|del|type|ping|echo|time|select|scan|exists|exec|sort|watch)(?: (?!-|.*\|)|$)"
)
# What sets a block with no tag apart from the console's output.
INPUT = {
    "redis": r"\A[A-Za-z][A-Za-z._]+(?: |$)",
    **dict.fromkeys(
        ("ruby", "python", "mongo"), r"\A(?:(?:import|from|require|puts|use|show|def|for) |[\w@:]+(?:[.(\[]| = ))"
    ),
}
SHOWS_STATEMENT = (
    r"\blooks? (?:\w+ )?like\b|\b(?:generates?|produces?|results? in|is defined as|(?:logs?|shows?) (?:a|this))\b"
)
NAMES = {
    "ruby": r"\b(?:rails|ruby|app)`? console|\birb\b|\brails c\b",
    "sql": r"\b(?:mysql|psql|postgres\w*|sql|database|db)`? (?:console|prompt|shell|session)\b",
    "redis": r"\bredis(?:-cli)?`? (?:console|prompt|shell|session|cli)\b",
    "mongo": r"\bmongo\w*`? (?:console|prompt|shell|session)\b",
    "python": r"\b(?:i?python|django)`? (?:console|prompt|shell|repl|session|interpreter)\b",
}
NAMES_CONSOLE = Table(
    Cue(
        3,
        "{}",
        r"\b(?:in|into|at|from|inside) (?:the |an? )?`?(?:rails|django|redis|mysql|psql|postgres\w*|sql"
        r"|mongo\w*|python|ruby"
        r"|irb|database|db|grub|uefi|efi)`? (?:console|prompt|shell|repl|session)\b",
        "plain",
    )
)
# Ruby is mostly a listing of some source file.
IS_TYPED = Table(
    Cue(9, "it has a console's prompt", on="prompted"),
    Cue(3, "it is a query", on="is_query"),
    Cue(3, "its console was opened above", on="is_open"),
    Cue(3, "the text names its console", on="lead_names_it"),
    Cue(3, "the page speaks of its console", on="page_names_it"),
    Cue(
        2,
        "it looks up or changes records",
        r"\.(?:find\w*|where|last|first|update\w*|destroy\w*|perform_\w+|pluck)\b",
        "code",
    ),
    Cue(1, "", on="is_statement"),
    Cue(1, "", RUNS),
    Cue(-3, "", r"\A\s*(?:class|module|gem|describe|it|config\.\w+|Rails\.application\.\w+|task|desc)\b", "code"),
    Cue(-3, "", r"\.(?:rb|rake|erb)\b|\b(?:gemfile|initializer|controller|spec)\b", "plain"),
    Cue(NEVER, "", on="is_output"),
)

# A block of valid shell with no shell's tag or prompt, which then needs no question.
PLAIN_COMMAND = Table(
    Cue(2, "a plain command", on="all_known"),
    Cue(1, "a plain command", on="all_shell"),
    Cue(2, "its sentence says to run it", RUNS),
    Cue(1, "a plain command", r"\b(?:with|using|use|via|by|try|type|as follows|the following|like so)\W*$|^to \w+"),
    Cue(1, "a plain command", on="order"),
    Cue(1, "a plain command", on="tagged_as_session"),
    Cue(-1, "", on="tagged_as_text"),
    Cue(-2, "", on="suggests_output"),
    Cue(-1, "", on="other_programs"),
    Cue(-3, "", on="only_assigns"),
)
# Consoles that the table of programs cannot tell, behind a site's own wrapper.
OWN_CONSOLES = (
    r"(?:rails (?:c|console|dbconsole)(?: -\S+)*|-psql|-redis-cli|\bapp[_-]console\b.*|manage\.py \w*shell\w*)\s*$"
)
WRITES = r"[^<=-]>|<<|\b(?:tee|sed|vim?|nano|cp|touch|crontab|edit|mkdir)\b"
STRUCTURED = ("yaml", "yml", "json", "xml", "tf", "hcl", "terraform", "toml", "rb", "ruby", "js", "py", "python")
SETTINGS_TAGS = (*STRUCTURED, "ini", "conf", "cfg", "nginx", "properties", "jsonnet", "dockerfile", "env", "javascript")
IMPLIES_ORDER = r"\bby \w+ing\b|(?:^|\. )in `|\bcreat"
SAYS_FILE = (
    r"\b(?:file|script|manifest|inventory|crontab|ssh config)\b"  # without which a block that has no path is prose
)
