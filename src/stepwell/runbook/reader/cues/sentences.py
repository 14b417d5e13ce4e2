"""What a sentence says about the code near it. These are guesses, so each can only lead to a question."""

from stepwell.runbook.reader.cues.grammar import OPENING
from stepwell.runbook.reader.cues.weighing import NEVER, Cue, Table

START = rf"^\W*{OPENING}(?:[\w ]{{1,25}}: )?(?:<code\d+>\) )?\(?"
RUNS = r"\b(?:run|running|execute|executing|following commands?|this command:)"
NOT_IF_RUN = Cue(NEVER, "", RUNS)
# "Check if it is up", "it fires if", "save it in case" and a long remark in brackets set no condition on the reader.
NO_CONDITION = (
    r"\b(?:(?:check|see|verify|determine|test|confirm|know|out|tell|show|identify|validate|ask|look)\w*[^,:;]{0,40}?"
    r"|even|as|fires|triggered|for example,?|few,) if\b"
    r"|\b(?:just|(?:save|back ?up|keep|note|copy|record)\b[^,:;]{0,60}?) in case\b|\((?:if|unless) [^()]{45,}\)"
)

OPENS_CONDITION = Table(
    START + r"(?:only )?(?:if|unless|in (?:the )?(?:case|event)|for the case|only (?:for|when|on|in))\b",
    START + r"(?:should (?:the|you|it|this|that|there|any)|otherwise|else|failing that|on failure)\b",
    START + r"(?:(?:as an )?alternative(?:ly)?|optional(?:ly)?|or|as a last resort)\b",
    START + r"(?:to|for a) (?:roll ?back|undo|revert|reverse|re-?enable|go back|switch back|uninstall)\b",
)

# Further in, it governs only the code that this sentence holds or introduces. `unasked` is without NO_CONDITION.
HOLDS_CONDITION = Table(
    Cue(3, "{}", r"\b(?:if|unless|in case)\b", on="unasked"),
    r"\(optional\)|(?<!and )\boptionally\b|\bonly when\b",
    r"\b(?<!adjusted )(?:as|when|where) (?:needed|necessary|required)",
    r"^\W*(?:\w+: )?when (?!.{0,60}\b(?:done|over|finish|complete|ready|prompted|asked))(?!\w+ing\b)",
    r"^sometimes\b|^in (?:some|rare|that|such) cases?\b|\bworkaround\b|\blast resort",
    r"^for [^,:]{0,40}\b(?:or|and) (?:earlier|later|older|newer|above|below|higher|lower)\b",
)

# A condition that is about something else than whether to go on: what will be seen, or where to turn.
ONLY_REMARKS = Table(
    r"^\W*(?:if|when)\b[^,]*, (?:then )?(?:it|this|the [\w ]{1,30}|no \w+) (?:will|should|is|are)\b",
    r"^\W*(?:the|an?|this|it)\b[^,:]{0,80}\b(?:is|are|will|should)\b[^,:]{0,80} (?:if|unless) [^,:]*$",
    r"^\W*if\b[^,]*, (?:then )?(?:see|refer to|contact|ask)\b[^,]*$|^\W*(?:please )?contact\b",
    Cue(NEVER, "", r":$|\b(?:following|below|skip\w*|need\w*|necessary|requir\w+|optional|only|be \w+ed|help|fix)\b"),
    Cue(NEVER, "", r"\b(?:run|with|using|via) <code"),
)

# It leaves the matter to the reader. That is worth a question only for what may change something.
SUGGESTS = Table(
    r"\byou (?:may|might|could)\b(?! see| notice| get| now| either)|\b(?:may|might) (?:also )?(?:need|have) to\b",
    r"\bcan also\b|\balso possible\b|\b(?:may|might) be (?:necessary|useful|helpful|required|needed)",
    r"^for more\b(?! info| details)|^consider\b|\band optionally\b",
    Cue(2, "{}", r"\byou can\b(?! now| then)|\bit is possible to\b|\bcan be (?:used|done)\b"),
    Cue(
        1, "", r"\b(?:delete|remove|force|disable|undo|revert|restore|reset|kill|cancel|abort|override|skip|instead)\b"
    ),
)

# A condition on the whole of the step in which it stands, wherever that is.
QUALIFIES_STEP = Table(
    r"\bskip (?:this|these|it\b|the (?:next|following|rest|remain))|\b(?:step|this) can be skipped",
    r"\b(?:this|these)(?: \w+)? (?:is|are|do|does) not (?:needed|necessary|required|need to be)\b.* if\b",
    r"\b(?:this step|this) is optional|\(optional\)$|\bonly (?:do|run|use|perform|invoke) (?:this|these|it|if)\b",
    r"^\W*(?:\w+: )?only (?:if|when)\b(?=[^,:<]*$)",  # a warning that stands alone
    r"\b(?:this|these)\b.{0,40}\bonly\b.{0,30}\b(?:if|when)\b",
    r"\b(?:th(?:is|ese)(?: steps?)?|below|following \w+)(?: is| are)? "
    r"(?:only (?:appl|need|requir|necess)|appl\w+ only)",
)

QUALIFIES_SECTION = Table(
    r"\bskip (?:this|the rest of this) (?:\w+ )?section\b|\bthis section (?:is optional|can be skip)",
    r"^\W*(?:\w+: )?this(?: section)?(?: is)? (?:only (?:appl|need|requir|necess)|appl\w+ only)\w*",
    r"\bonly (?:follow|perform|use|do) this section\b|\bthis section\b.{0,30}\bonly (?:if|when)\b",
    reason="it says {}",
)

ASIDE = r"(?:tip|hint|note|info|see also|warning|caution)\b"  # the titles of admonitions
REACHES_FAR = Table(
    r"(?:following|these|next|remaining) (?:\w+ )?steps|(?:steps|checks|commands) below|this "
    r"(?:section|procedure)|the rest of"
)

CONTINUES = Table(
    r"^(?:then|and|after(?:wards| that| this| which)|followed by|once (?:that|this|done))\b",
    r"^\W*(?:for example|example|e\.g)\W*$",
)

GIVES_EXAMPLE = Table(
    r"\bexamples?\b(?![./-])|\be\.g\b(?![^(]*\))|\bfor instance\b|\bsomething like\b|\bsuch as:?$",
    r"\b(?:this|following|here's the|here is (?:a|the)|as a) (?:[\w-]+ )?(?:template|sample)\b",
    r"^(?:template|sample)\b|^\W*(?:the )?(?:\w+ )?(?:syntax|usage|general form)(?: is)?(?: as follows)?:$",
)

# It holds for the block even if other sentences stand between.
ANNOUNCES_EXAMPLE = Table(
    r"\b(?:example below|following example|(?:here|below|following)(?: is|'s) an? (?:\w+ )?example)\b"
)

FORBIDS = Table(
    r"\b(?:never|avoid|(?<!and )(?<!or )(?<!is )(?<!are )not|no need|instead of|rather than|without)\b|n['’]t\b",
    r"\bnot (?:needed|necessary|safe|recommended|allowed|supported)",
)

WARNS_OFF = Table(
    r"(?:\b(?:never|not|avoid)|n['’]t) (?:\w+ )?(?:run|running|execute|use|using|do)\b[^,;]*$",
    r"\b(?:instead of|rather than)(?: \w+ing)?(?: this| the following)?:?$",
    r"^\W*(?:bad|wrong|incorrect|don['’]t)\W*$",
)

LABELS_CHANGE = Table(
    r"^\W*(?:from|to|before|after|old|new|becomes|(?:change|replace) (?:this|(?:this|the) lines?))\W*$"
)

NAMES_OUTPUT = r"^\W*(?:example|sample|expected) (?:output|result|response)s?\b"
LABEL = r"\W*(?:(?:an?|the|example|sample|expected|possible|potential|typical|truncated|partial|command|of) )*"
_OUTPUT = (
    Cue(3, "{}", NAMES_OUTPUT),
    Cue(
        3, "{}", r"^(?:for example, )?you (?:should|will) (?:then |now )?see\b(?!.*\b(?:run\w*|by|with|using|if)\b).*:$"
    ),
    Cue(
        3,
        "{}",
        r"^(?!.*\b(?:run|running|by|with|using|in|into|on|to|out|can)\b(?<!similar to))"
        rf"{LABEL}(?:output|result|response|return value|error message|log)s?(?: example)?\b[^:]{{0,60}}:?$",
        gate="output|result|response|return|error|log",
    ),
    Cue(3, "{}", rf"^(?!.*{RUNS}).*\b(?:output|response)\b.{{0,40}}\b(?:like|similar|resembl)", gate="output|response"),
)
LABELS_OUTPUT = Table(*_OUTPUT)  # it leaves no doubt that output follows
SUGGESTS_OUTPUT = Table(
    *(cue._replace(weight=-2 * NEVER) for cue in _OUTPUT),
    r"\b(?:should|will|would|might|may|'ll) (?:\w+ )?(?:see|return|look|print|log|be similar|report|say)\b",
    r"\b(?:should|will|would|might|may|'ll|to) (?:\w+ )?contain\b|\blooks? (?:\w+ )?like\b|\bsimilar to\b",
    r"\b(?:outputs?|errors?|messages?|warnings?|returns|prints|shows|results?|log (?:line|entr)\w*)\b",
    r"\byou(?: will| should|'ll)? (?:see|get)\b",
    NOT_IF_RUN,
)

# "The cron job runs:"
DESCRIBES = Table(
    r"(?<!you )(?<!we )\b(?:runs|executes|invokes|calls|prints|will (?:run|execute|print)|is equivalent to)"
    r"(?: the following| this| these)?(?: commands?)?:$",
    r"\b(?:would|will|might|may|should) (?:be|see|show|get)\b.*\b(?:when|after|by) (?:running|you run)\b",
    r"\b(?:errors?|messages?|warnings?) (?:is|are) (?:emitted|shown|seen|displayed|logged|printed)\b",
    r"\b(?:suppose|if) you see\b[^,]*$",
    r"\b(?:failure|error|session|result)s? (?:\w+ )?looks? (?:\w+ )?like\b|\bbe equivalent to\b",
    r"\b(?:i|we) (?:then |first |also )?(?:ran|added|executed|tried)\b[^,]*$",
    Cue(NEVER, "", on="imperative"),
)

INTRODUCES_COMMAND = Table(r"\b(?:run|running|execute|executing|commands?)\b")

# A comment among commands, by which not all of them are to run.
SETS_APART = r"(?i)or\b|alternatively|as a last resort"

# A sentence that offers another way than the block before it.
OFFERS_ALTERNATIVE = Table(
    Cue(
        3, "{} stands between the blocks", r"^\W*(?:<code\d+>\) )?(?:or|alternatively|as an alternative|alternative)\b"
    ),
    r"\b(?:an)?other (?:way|option|method|approach)\b|\ban alternative\b|\balternatively\b",
    r"\binstead(?::|$|,)|\bif you prefer\b|\b(?:easier|simpler) to\b|\bequivalent(?:ly)?\b",
    r"\b(?:the same|this) can also be (?:done|achieved)|\bcan also do (?:this|it|the same)",
    Cue(3, "the blocks are for different platforms, environments or cases", on="variants"),
    Cue(2, "the blocks are for different platforms or environments", on="name_variants"),
    Cue(3, "the blocks undo each other", on="undoing"),
    Cue(2, "the blocks do the same in two ways", on="same_purpose"),
    Cue(2, "the text says {}", r"^(?!for more).*\b(?:can|may|could) also\b"),
    Cue(1, "", on="similar_commands"),
    Cue(-4, "", r"^\W*(?:then|next|now|finally|after|once|and|also|additionally)\b"),
    reason="the text says {}",
)

# About a list. `lead` introduces it.
ITEMS_ARE_ALTERNATIVES = Table(
    r"\b(?:one|either|any) of (?:the )?(?:following|these|two|three)\b|\beither:$",
    r"\b(?:two|three|four|several|few|multiple|\d) (?:\w+ )?(?:ways|options|methods)",
    r"\b(?:choose|pick) (?:one|from|between)\b|\bdepend(?:ing|s) on\b[^.]*:$",
    Cue(3, "its items are for different platforms, environments or cases", on="variants"),
    Cue(3, "its items do the same in different ways", on="same_task"),
    Cue(3, "an item starts with {}", r"(?m)^\W*(?:or|alternatively)\b", on="later_items"),
    Cue(-3, "", r"\b(?:steps|in order|in turn|each of)\b", on="lead"),
    Cue(-3, "", on="has_procedure"),
    reason="the text says {}",
    on="lead",
)

LIST_DESCRIBES = Table(
    Cue(3, "few of its items give an order", on="few_orders"),
    Cue(9, "it is a table of contents", on="only_links"),
    Cue(3, "it repeats the headings", on="repeats_headings"),
    Cue(2, "", on="some_statements"),
    Cue(
        2,
        "",
        r"\b(?:causes?|reasons?|cases|can mean|because|consists? of|works as|happens?|will|features|stages"
        r"|scenarios|functions|rules|limitations|prefer|involves)\b",
        on="lead",
    ),
    Cue(
        2,
        "",
        r"\b(?:does|performs|are \w+ed|is \w+ed)(?: the following| as follows)|\b(?:overview|summary)\b",
        on="lead",
    ),
    Cue(3, "", r"\b(?:script|job|tool|operator|pipeline|it|this) (?:will|does|performs)\b[^.]*:$", on="lead"),
    Cue(
        2,
        "",
        r"expected results?|overview|background|meaning|impact|symptoms|causes|how it works|summary"
        r"|limitations|considerations|notes|requirements|prerequisites",
        on="title",
    ),
    Cue(
        3,
        "",
        r"^(?:topics|overview|resources|(?:table of )?contents|references?|links|further reading|expected results?)$",
        on="title",
    ),
    # Its items finish the sentence, as conditions or reasons.
    Cue(
        3,
        "",
        r"(?<!check )(?<!see )(?<!verify )\b(?:when(?:ever)?|if|unless|until|because)"
        r"(?: (?:any|all|one|both|either)\b[\w ]{0,40})?:$",
        on="lead",
    ),
    Cue(-1, "", r"\b(?:steps|instructions|procedure)\b|^to \w+", on="lead"),
)

# An item of a procedure that only states something.
STATES = Table(
    r"^\W*(?:the|an?|there|this|that|these|it|its|they|all|each|some|no|our|inside|users?)\b",
    r"^\W*(?:\S+ ){1,4}?(?:is|are|was|were|has|have|can|will|may|might|does)\b",
    r"^\W*(?:<(?:code|link)\d+>\W*$|<code\d+> ?[:=–—-]|[a-z]+(?:[^sui]s|ing|ed)\b)",
    Cue(NEVER, "", r"\b(?:you|we)(?:'ll| will)? (?:must|need to|have to|should(?! see))\b|\bmust\b|\bneeds? to be\b"),
    Cue(NEVER, "", on="order"),
)
