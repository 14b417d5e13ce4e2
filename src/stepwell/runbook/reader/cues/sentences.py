"""What a sentence says about the code near it. These are guesses, so each can only lead to a question."""

from stepwell.runbook.reader.cues.grammar import OPENING
from stepwell.runbook.reader.cues.weighing import NEVER, Cue, Table

START = rf"^\W*{OPENING}(?:[\w ]{{1,25}}: )?(?:<code\d+>\) )?\(?"
RUNS = r"\b(?:run|running|execute|executing|following commands?|this command:)"
NOT_IF_RUN = Cue(NEVER, "", RUNS)
# "Check if it is up" and "it fires if" set no condition on the reader.
ASKS_WHETHER = (
    r"\b(?:(?:check|see|verify|determine|test|confirm|know|out|tell|show|identify|validate|ask|look)\w*[^,:;]{0,40}?"
    r"|even|as|fires|triggered) if\b"
)

OPENS_CONDITION = Table(
    Cue(3, "{}", START + r"(?:only )?(?:if|unless|in (?:the )?(?:case|event)|for the case|only (?:for|when|on|in))\b"),
    Cue(3, "{}", START + r"(?:should (?:the|you|it|this|that|there|any)|otherwise|else|failing that|on failure)\b"),
    Cue(3, "{}", START + r"(?:alternative(?:ly)?|optional(?:ly)?|or|as a last resort)\b"),
    Cue(3, "{}", START + r"(?:to|for a) (?:roll ?back|undo|revert|reverse|re-?enable|go back|switch back|uninstall)\b"),
)

# Further in, it governs only the code that this sentence holds or introduces. `unasked` is without ASKS_WHETHER.
HOLDS_CONDITION = Table(
    Cue(3, "{}", r"\b(?:if|unless|in case)\b", on="unasked"),
    Cue(3, "{}", r"\(optional\)|\boptionally\b|\b(?:as|when|where) (?:needed|necessary|required)|\bonly when\b"),
    Cue(3, "{}", r"^\W*(?:\w+: )?when (?!.{0,60}\b(?:done|finish|complete|ready|prompted|asked))(?!\w+ing\b)"),
    Cue(3, "{}", r"^sometimes\b|^in (?:some|rare|that|such) cases?\b|\bworkaround\b|\blast resort"),
    Cue(3, "{}", r"^for [^,:]{0,40}\b(?:or|and) (?:earlier|later|older|newer|above|below|higher|lower)\b"),
)

# It leaves the matter to the reader. That is worth a question only for what may change something.
SUGGESTS = Table(
    Cue(3, "{}", r"\byou (?:may|might|could)\b(?! see| notice| get)|\b(?:may|might) (?:also )?(?:need|have) to\b"),
    Cue(3, "{}", r"\bcan also\b|\balso possible\b|\b(?:may|might) be (?:necessary|useful|helpful|required|needed)"),
    Cue(3, "{}", r"^for more\b(?! info| details)|^consider\b"),
    Cue(2, "{}", r"\byou can\b(?! now| then)|\bit is possible to\b|\bcan be (?:used|done)\b"),
    Cue(
        1, "", r"\b(?:delete|remove|force|disable|undo|revert|restore|reset|kill|cancel|abort|override|skip|instead)\b"
    ),
)

# A condition on the whole of the step in which it stands, wherever that is.
QUALIFIES_STEP = Table(
    Cue(3, "{}", r"\bskip (?:this|these|it\b|the (?:next|following|rest|remain))|\b(?:step|this) can be skipped"),
    Cue(3, "{}", r"\b(?:this step|this) is optional|\(optional\)$|\bonly (?:do|run|use|perform) (?:this|these|it)\b"),
    Cue(3, "{}", r"^\W*(?:\w+: )?only (?:if|when)\b(?=[^,:<]*$)"),  # a warning that stands alone
    Cue(3, "{}", r"\b(?:this|these)\b.{0,40}\bonly\b.{0,30}\b(?:if|when)\b"),
    Cue(
        3,
        "{}",
        r"\b(?:th(?:is|ese)(?: steps?)?|below|following \w+)(?: is| are)? "
        r"(?:only (?:appl|need|requir|necess)|appl\w+ only)",
    ),
)

QUALIFIES_SECTION = Table(
    Cue(
        3,
        "it says {}",
        r"\bskip (?:this|the rest of this) (?:\w+ )?section\b|\bthis section (?:is optional|can be skip)",
    ),
    Cue(
        3, "it says {}", r"^\W*(?:\w+: )?this(?: section)?(?: is)? (?:only (?:appl|need|requir|necess)|appl\w+ only)\w*"
    ),
    Cue(
        3, "it says {}", r"\bonly (?:follow|perform|use|do) this section\b|\bthis section\b.{0,30}\bonly (?:if|when)\b"
    ),
)

ASIDE = r"(?:tip|hint|note|info|see also|warning|caution)\b"  # the titles of admonitions
REACHES_FAR = Table(
    Cue(
        3,
        "{}",
        r"(?:following|these|next|remaining) (?:\w+ )?steps|(?:steps|checks|commands) below|this "
        r"(?:section|procedure)|the rest of",
    )
)

CONTINUES = Table(
    Cue(3, "{}", r"^(?:then|and|after(?:wards| that| this| which)|followed by|once (?:that|this|done))\b"),
    Cue(3, "{}", r"^\W*(?:for example|example|e\.g)\W*$"),
)

GIVES_EXAMPLE = Table(
    Cue(3, "{}", r"\bexamples?\b(?![./-])|\be\.g\b(?![^(]*\))|\bfor instance\b|\bsomething like\b|\bsuch as:?$"),
    Cue(3, "{}", r"\b(?:this|following|here's the|here is (?:a|the)|as a) (?:[\w-]+ )?(?:template|sample)\b"),
    Cue(
        3, "{}", r"^(?:template|sample)\b|^\W*(?:the )?(?:\w+ )?(?:syntax|usage|general form)(?: is)?(?: as follows)?:$"
    ),
)

# It holds for the block even if other sentences stand between.
ANNOUNCES_EXAMPLE = Table(
    Cue(3, "{}", r"\b(?:example below|following example|(?:here|below|following)(?: is|'s) an? (?:\w+ )?example)\b")
)

FORBIDS = Table(
    Cue(3, "{}", r"\b(?:never|avoid|(?<!and )(?<!or )not|no need|instead of|rather than|without)\b|n['’]t\b")
)

WARNS_OFF = Table(
    Cue(3, "{}", r"(?:\b(?:never|not|avoid)|n['’]t) (?:\w+ )?(?:run|running|execute|use|using|do)\b[^,;]*$"),
    Cue(3, "{}", r"\b(?:instead of|rather than)(?: \w+ing)?(?: this| the following)?:?$"),
    Cue(3, "{}", r"^\W*(?:bad|wrong|incorrect|don['’]t)\W*$"),
)

LABELS_CHANGE = Table(
    Cue(3, "{}", r"^\W*(?:from|to|before|after|old|new|becomes|(?:change|replace) (?:this|(?:this|the) lines?))\W*$")
)

NAMES_OUTPUT = r"^\W*(?:example|sample|expected) (?:output|result|response)s?\b"
LABEL = r"\W*(?:(?:an?|the|example|sample|expected|possible|potential|typical|truncated|partial|command|of) )*"
_OUTPUT = (
    Cue(3, "{}", NAMES_OUTPUT),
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
    Cue(
        3, "{}", r"\b(?:should|will|would|might|may|'ll) (?:\w+ )?(?:see|return|look|print|log|be similar|report|say)\b"
    ),
    Cue(
        3, "{}", r"\b(?:should|will|would|might|may|'ll|to) (?:\w+ )?contain\b|\blooks? (?:\w+ )?like\b|\bsimilar to\b"
    ),
    Cue(3, "{}", r"\b(?:outputs?|errors?|messages?|warnings?|returns|prints|shows|results?|log (?:line|entr)\w*)\b"),
    Cue(3, "{}", r"\byou(?: will| should|'ll)? (?:see|get)\b"),
    NOT_IF_RUN,
)

# "The cron job runs:"
DESCRIBES = Table(
    Cue(
        3,
        "{}",
        r"(?<!you )(?<!we )\b(?:runs|executes|invokes|calls|prints|will (?:run|execute|print)|is equivalent to)"
        r"(?: the following| this| these)?(?: commands?)?:$",
    ),
    Cue(3, "{}", r"\b(?:would|will|might|may|should) (?:be|see|show|get)\b.*\b(?:when|after|by) (?:running|you run)\b"),
    Cue(3, "{}", r"\b(?:suppose|if) you see\b[^,]*$"),
    Cue(3, "{}", r"\b(?:failure|error|session|result)s? (?:\w+ )?looks? (?:\w+ )?like\b|\bbe equivalent to\b"),
    Cue(3, "{}", r"\b(?:i|we) (?:then |first |also )?(?:ran|added|executed|tried)\b[^,]*$"),
    Cue(NEVER, "", on="imperative"),
)

INTRODUCES_COMMAND = Table(Cue(3, "{}", r"\b(?:run|running|execute|executing|commands?)\b"))

# A sentence that offers another way than the block before it.
OFFERS_ALTERNATIVE = Table(
    Cue(
        3, "{} stands between the blocks", r"^\W*(?:<code\d+>\) )?(?:or|alternatively|as an alternative|alternative)\b"
    ),
    Cue(3, "the text says {}", r"\b(?:an)?other (?:way|option|method|approach)\b|\ban alternative\b|\balternatively\b"),
    Cue(3, "the text says {}", r"\binstead(?::|$|,)|\bif you prefer\b|\b(?:easier|simpler) to\b|\bequivalent(?:ly)?\b"),
    Cue(3, "the text says {}", r"\b(?:the same|this) can also be (?:done|achieved)|\bcan also do (?:this|it|the same)"),
    Cue(3, "the blocks are for different platforms, environments or cases", on="variants"),
    Cue(2, "the blocks are for different platforms or environments", on="name_variants"),
    Cue(3, "the blocks undo each other", on="undoing"),
    Cue(2, "the blocks do the same in two ways", on="same_purpose"),
    Cue(2, "the text says {}", r"^(?!for more).*\b(?:can|may|could) also\b"),
    Cue(1, "", on="similar_commands"),
    Cue(-4, "", r"^\W*(?:then|next|now|finally|after|once|and|also|additionally)\b"),
)

# About a list. `lead` introduces it.
ITEMS_ARE_ALTERNATIVES = Table(
    Cue(
        3, "the text says {}", r"\b(?:one|either|any) of (?:the )?(?:following|these|two|three)\b|\beither:$", on="lead"
    ),
    Cue(
        3,
        "the text says {}",
        r"\b(?:two|three|four|several|few|multiple|\d) (?:\w+ )?(?:ways|options|methods)",
        on="lead",
    ),
    Cue(3, "the text says {}", r"\b(?:choose|pick) (?:one|from|between)\b|\bdepend(?:ing|s) on\b[^.]*:$", on="lead"),
    Cue(3, "its items are for different platforms, environments or cases", on="variants"),
    Cue(3, "its items do the same in different ways", on="same_task"),
    Cue(3, "an item starts with {}", r"(?m)^\W*(?:or|alternatively)\b", on="later_items"),
    Cue(-3, "", r"\b(?:steps|in order|in turn|each of)\b", on="lead"),
    Cue(-3, "", on="has_procedure"),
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
    Cue(3, "", r"^\W*(?:the|an?|there|this|that|these|it|its|they|all|each|some|no|our|inside|users?)\b"),
    Cue(3, "", r"^\W*(?:\S+ ){1,4}?(?:is|are|was|were|has|have|can|will|may|might|does)\b"),
    Cue(3, "", r"^\W*(?:<(?:code|link)\d+>\W*$|<code\d+> ?[:=–—-]|[a-z]+(?:[^sui]s|ing|ed)\b)"),
    Cue(NEVER, "", r"\b(?:you|we)(?:'ll| will)? (?:must|need to|have to|should(?! see))\b|\bmust\b|\bneeds? to be\b"),
    Cue(NEVER, "", on="order"),
)
