"""What headings and labels say about how sections relate."""

import re

from stepwell.runbook.reader.cues.grammar import VERBS
from stepwell.runbook.reader.cues.weighing import NEVER, Cue, Table, compiled

NUMBER = r"^[\W\d]*(?:(?:step|part) \w+\W+)?"

CONDITIONAL = Table(
    NUMBER + r"(?:if|when(?! (?:to|do|does|is|should)\b)|unless|in case|in the event|otherwise|what if)\b",
    NUMBER + r"(?:optional(?:ly)?|alternative(?:ly|s)?|fallback|last resort|workaround|emergency)\b",
    NUMBER + r"(?:(?:option|case|scenario) (?:\d+|[a-z])|on (?:failure|error)|only (?:if|when|for))\b",
    NUMBER + r"(?:(?:how )?to )?(?:roll(?:ing)?[ -]?back|revert(?:ing)?|undo(?:ing)?|back[ -]?out)\b",
    r"^(?:deprecated|obsolete)(?=:|$)|\((?:optional|only |if |deprecated|obsolete)",
    r"\bif (?:needed|necessary|required)\b|\broll[ -]?back(?: plan| steps| procedure)?$",
    reason="its title says {}",
)

# These are the page's business if nothing comes before them, and otherwise a side road.
SIDE_ROAD = Table(
    r"^troubleshoot\w*|\btroubleshooting$|^known (?:issues?|problems?)",
    r"^(?:common|possible) (?:issues|problems|errors)|^faq|^appendix|^tips",
    r"^(?:advanced|additional|further|other|misc\w*|useful|more|extra|details (?:about|of|on)|exploring)\b",
    NUMBER + r"(?:uninstall\w*|tear(?:ing)? ?down|destroy\w*|abort\w*)\b",
    r"^to (?:stop|cancel|switch back|disable|remove|delete)\b",
    reason="its title says {}, after the main steps",
)

SYMPTOM = (
    r"\b(?:errors?|fail(?:s|ed|ing|ures?)|broken|stuck|unable|cannot|can't|not|doesn't|won't|missing|timeouts?)\b|\?$"
)

# The place that a section has in any procedure, by its title. The first that matches holds.
ROLES = {
    "numbered": r"^\W*(?:\d+(?:\.\d+)*[.):]?\s|(?:step|stage|phase|part|day)"
    r"(?: ?\d| (?:[a-z]|one|two|three|four|[ivx]+)\b)"
    r"|(?:first|second|third|then|next|finally)\b(?! steps?| topic))",
    "opening": r"^(?:pre(?:-\w+| ?(?:req\w*|checks?|flight|conditions?|work))|install (?:dependencies|(?:the )?tools)"
    r"|set(?:ting)? ?up .*environment|requirements?|before\b|prepar\w+|assumptions?"
    r"|(?:initial |environment )?set ?up$|get(?:ting)? (?:started|ready)|overview|intro\w*|background|summary|context"
    r"|log(?:ging)? ?in\b|authenticat\w+$|access$|variables$|install(?:ation)?$|dry[ -]run$"
    r"|what you(?:'|’)?(?:ll)? need)|\bprerequisites?\b|\bbefore you\b",
    "main": r"^(?:(?:possible|initial|first|quick|basic|immediate|suggested|recommended|issue|problem|error|fix|the) )?"
    r"(?:meaning|impact|symptoms?|diagnos\w+|triage|investigat\w+|checks|mitigat\w+|resolution|remediat\w+|solutions?"
    r"|fix(?:es)?|procedure|process|steps|instructions|actions?|identification|description|(?:root )?causes?|reason"
    r"|what to do\??|look|analysis|execution|recovery|response|conditions|details|problem|issue|detection)"
    r"(?: (?:steps|description|procedure|details))?:?$",
    "closing": r"^(?:post[- ]?\w*|verif\w+|validat\w+|confirm\w*|clean(?:ing)?[ -]?up|tidy\w*|wrap\w* up|finish\w*"
    r"|after\w*|next (?:steps?|topic)|follow[- ]up|smoke test\w*|final\w*)\b"
    r"|^(?:check|test)(?:ing)?(?:$| (?:that|it|the results?|again)\b)",
}

# What the other sections build on, if it is the first of them.
PREPARES = (
    r"^(?:how to )?(?:(?:get(?:ting)?|gain(?:ing)?|set(?:ting)? ?up) (?:\w+ )?access|set ?up for|start using"
    r"|authenticat|connect(?:ing)? to|gather|identify|determine|find the"
    r"|creat\w+ (?:an?|the) (?:bastion|jump))|\bgathering$"
    r"|^(?:workstation|console server|initial) set ?up"
)

# Titles that differ in one of these are for different cases.
VARIANTS = {
    "environments": r"\b(?:stag(?:ing|e(?! ?\d))|prod(?:uction)?|dev(?:elopment)?|integration|qa|uat|sandbox|pre-?prod"
    r"|canary|gprd|gstg|non-?prod\w*|local(?:ly)?|test(?=$| env))\b",
    "platforms": r"\b(?:mac ?os(?: x)?|os ?x|mac|linux|windows|wsl|ubuntu|debian|fedora|centos|rhel|red hat|suse|sles"
    r"|arch"
    r"|alpine|freebsd|homebrew|apt|yum|dnf|arm64|amd64|x86(?:_64)?)\b",
    "providers": r"\b(?:aws|amazon|gcp|google cloud|azure|eks|gke|aks|openstack|digital ?ocean|vsphere|bare[ -]metal"
    r"|on-prem\w*|minikube|openshift|heroku)\b",
    "vendors": r"\b(?:aruba|dell|mellanox|cisco|juniper|arista|gigabyte|hpe|intel|supermicro|lenovo)\b",
    "interfaces": r"(?:^|(?<=\bin the )|(?<=\busing the )|(?<=\bvia the ))(?:cli|api|ui)(?=$|[,:]| this\b)",
    "regions": r"\b(?:us|eu|ap)-[a-z]+(?:-?\d)?\b|^(?:us|eu|emea|apac|europe|asia)$",
    "moments": r"^(?:pre|post)-?install\w* \w",
    "versions": r"\bv?\d+\.\d[\d.]* (?:or|and) (?:earlier|later|older|newer|above|below|higher|lower)\b",
    "options": r"^\W*(?:option|method|approach|alternative|case|scenario|variant|way|solution|plan) #?"
    r"(?:\d+|[a-z]|one|two)\b",
    "methods": r"(?:^|\(|\b(?=via ))(?:using|via|with|without|through|by|from the) .+|^(?:manual|automatic|automated)"
    r"(?:ly)?\b"
    r"|.+ method$|\b(?:manually|automatically)$",
}
# Of the label of a block or an item, only the start counts.
LABELLED = (
    r"^\W*(?:<code\d+>\) )?(?:(?:for|with|via|in|(?:(?:if|when) (?:you are |you're )?)?(?:on|using)) (?:the |an? )?)?"
)

# A verb, and those that take it back.
UNDOING = {
    "enabl": "disabl",
    "activat": "deactivat",
    "add": "remov|delet",
    "creat": "delet|remov|destroy|drop",
    "install": "uninstall|remov|delet",
    "deploy": "undeploy|remov|delet|destroy",
    "grant": "revok|remov",
    "start(?:up)?": "stop|shut ?down",
    "paus": "resum|unpaus",
    "suspend": "resum",
    "block": "unblock",
    "ban": "unban",
    "lock": "unlock",
    "mount": "unmount",
    "cordon": "uncordon",
    "drain": "undrain|uncordon",
    "silenc": "unsilenc",
    "mut": "unmut",
    "set": "unset|clear",
    "enter": "exit|leav",
    "attach": "detach",
    "promot": "demot",
    "publish": "unpublish",
    "encrypt": "decrypt",
    "upgrad": "downgrad",
    "increas": "decreas|reduc",
    "delet": "recover|undelet",
    "back ?up(?! (?:and|&))": "restor",
    "export": "import",
    r"(?:turn|switch|power)\w*(?: \w+){0,4} on": r"(?:turn|switch|power)\w*(?: \w+){0,4} off",
    r"scal\w+(?: \w+){0,3} (?:up|out)": r"scal\w+(?: \w+){0,3} (?:down|in)",
}
FILLER = frozenset({"a", "an", "the", "to", "how", "of", "for", "from", "in", "on", "your", "new", "again", "it"})
SAYS_NOTHING = FILLER | frozenset(
    re.findall(r"\w+", "if when case event is are was has have been do does did you need want this that so happens")
)

# About two or more sibling sections, none of which has a role.
SEQUENCE = Table(
    Cue(9, "the page is written with stepwell's sentences", on="has_logic"),
    Cue(3, "the page declares inputs, so it was written to be run", on="has_inputs"),
    Cue(3, "each is little more than its commands", on="terse"),
    Cue(3, "one stops what a later one starts", on="bracketed"),
    Cue(
        3,
        "they are the parts of a procedure",
        r"\b(?:procedure|steps|process|workflow|walkthrough|checklist)$",
        on="parent",
    ),
    Cue(
        3,
        "the text says {}",
        r"\bin (?:the following |this |the )?order\b(?! to| for)|\bin sequence\b",
        on="introduction",
    ),
    Cue(3, "they are checks that change nothing", on="diagnosis"),
    Cue(2, "a later one uses a variable that an earlier one sets", on="share_variables"),
    Cue(2, "each picks up where the last left off", on="most_continue"),
    Cue(
        2,
        "one of them verifies those before it",
        r"\n(?:verif|validat|confirm|wait|monitor|check (?:that|the (?:status|result)))",
        on="titles",
    ),
    Cue(
        2,
        "a later one builds on an earlier one",
        r"\n.*\b(?:the (?:previous|old|new)|now|again|remaining|modified)\b",
        on="titles",
    ),
    Cue(3, "each task is followed by its check", on="checked_in_turn"),
    Cue(1, "", on="some_continue"),
    Cue(2, "they are the parts of one task", on="parts_of_task"),
    Cue(1, "", on="all_orders"),
    Cue(1, "", on="builds_up"),
    Cue(-1, "", on="lists_cases"),
    Cue(-2, "", on="repeated_verb"),
    Cue(-4, "", on="undoing"),
    Cue(-3, "", on="symptoms"),
    Cue(-3, "", on="offers_ways"),
    Cue(-3, "", r"^\w+ or \w+ ", on="parent"),
)
ALTERNATIVES = Table(
    Cue(3, "one of them undoes another", on="undoing"),
    Cue(3, "the text offers them as different ways", on="offers_ways"),
    Cue(3, "each is about another symptom", on="symptoms"),
    Cue(NEVER, "", on="bracketed"),
)
SUSPENDS = (
    r"\b(?:stop|shut|disabl|deactivat|paus|suspend|drain|cordon|silenc|mut[ei]|lock|unmount|detach)|\b(?:down|off)\b"
)
CASES = r"mitigation|causes|scenarios|options|cases|solutions|issues|problems|troubleshooting|examples|methods|faq"
# A title that starts with one of these names one job, which its subsections may be the parts of.
_TASKS = """
install reinstall upgrade update deploy redeploy migrate move transfer replace restore recover rebuild resize rotate
create set make build provision prepare remove delete decommission rename convert enable disable start stop restart
"""
TASKS = frozenset(_TASKS.split())
BUILDS = ("create", "install", "set", "prepare", "build", "generate", "download", "provision", "launch", "clone")
TEARS_DOWN = r"^(?:remov|delet|destroy|uninstall|tear)|\bclean ?up$"
TITLE_VERBS = VERBS | TASKS | {"expose", "register", "access", "acquire", "explore", "end"}
TITLE_START = r"\W*(?:(?:quick ?start|tutorial|guide|runbook|how[ -]to|how do i)\W+)*([a-z]+)"
COUNTING = r"[a-z]|one|two|three|four|five|last|end|middle|later|main"
DIAGNOSIS = r"diagnos|checks|triage|verif"
OFFERS_WAYS = (
    r"\b(?:two|three|four|several|few|multiple|\d) (?:\w+ )?(?:ways|options|methods|approaches)\b"
    r"|\b(?:one|either) of the (?:following|two|sections|options|methods|procedures)\b"
)
CONTINUES = (
    r"^\W*(?:now|next|then|finally|once|after|having|when (?:the|that|this) \w+ (?:is|has))\b"
    r"|\b(?:previous|last|preceding|earlier|next) (?:step|section)\b|\b(?:created|noted|made|saved) (?:above|earlier)\b"
)


def role(title: str) -> str:
    found = next((name for name, pattern in ROLES.items() if compiled(pattern).search(title.lower())), "")
    return "" if found in ("opening", "closing") and re.search(SYMPTOM, title.lower()) else found


def variants(titles: list[str], start: str = "") -> tuple[str, list[int]]:
    """The respect in which two or more of the titles differ, and which of them do."""
    for kind, pattern in VARIANTS.items():
        search = compiled(f"{start}(?:{pattern})").search
        named = {at: found[0] for at, title in enumerate(titles) if (found := search(title.lower()))}
        if len(set(named.values())) > 1:
            return kind, list(named)
    return "", []


def undoing(titles: list[str]) -> list[tuple[int, int]]:
    """Pairs of a thing and its undoing, in the page's order."""
    pairs = []
    for verb, opposite in UNDOING.items() if len(titles) > 1 else ():
        does, undoes = _objects(titles, verb), _objects(titles, opposite)
        for ours, at in does.items():
            if (
                other := undoes.get(ours, undoes.get(frozenset(), undoes.get(ours - {max(ours, default="")})))
            ) is not None:
                pairs.append((min(at, other), max(at, other)))
    return [(first, second) for first, second in pairs if first != second]


def _objects(titles: list[str], verb: str) -> dict[frozenset[str], int]:
    """What each title that has the verb does it to."""
    pattern, found = compiled(rf"\b(?:re-?)?(?:{verb})(?:e|\w?ing)?\b"), {}
    for at, title in enumerate(titles):
        if (match := pattern.search(title.lower())) and match.start() < 20:
            words = re.findall(r"\w+", title.lower()[match.end() :])
            found[frozenset(word.removesuffix("s") for word in words if word not in FILLER)] = at
    return found


def restates(sentence: str, title: str) -> bool:
    """Whether the condition that opens the sentence says no more than the title."""
    ours, theirs = _stems(re.split(r"[,:]| then ", sentence)[0]), _stems(title)
    return ours <= theirs and (not ours or ("not" in ours) == ("not" in theirs))


def _stems(text: str) -> set[str]:
    text = re.sub(r"n['’]t\b|\bno\b", " not", text.lower()).replace("roll back", "rollback")
    return {re.sub(r"(?:ing|ed|es|e|s)$", "", word) for word in re.findall(r"\w+", text) if word not in SAYS_NOTHING}


def verb(title: str) -> str:
    """The order with which a title starts, if it does."""
    return next((word for word in re.findall(r"[a-z]+", title.lower())[:1] if word in VERBS), "")


def action(title: str) -> str:
    """The verb with which a title starts, in any form: "create" for "Creating a pool" and "How to create one"."""
    word = found[1] if (found := re.match(TITLE_START, title)) else ""
    forms = (word, word[:-3], f"{word[:-3]}e", word[:-4]) if word.endswith("ing") else (word,)
    return next((form for form in forms if form in TITLE_VERBS), "")


def task(title: str) -> str:
    """The verb of a title that names one job, and not a field of work."""
    return found if (found := action(title)) in TASKS else ""


def first_prepares(titles: list[str]) -> bool:
    """Whether the first of several gets ready for the others, and is not one more task like them."""
    if len(titles) < 2 or not compiled(PREPARES).search(titles[0]):
        return False
    return action(titles[0]) not in filter(None, map(action, titles[1:]))


def is_same_task(title: str, parent: str) -> bool:
    """Whether a section's title is the one above it over again."""
    ours, theirs = _stems(title), _stems(parent)
    return ours == theirs or bool(task(title) and _stems(task(title)) <= theirs and len(ours & theirs) > 1)


def ends_procedure(title: str) -> bool:
    """After a diagnosis there is more to do. After these there is not."""
    return bool(
        re.search(r"mitigat|resolution|remediat|solution|fix|procedure|process|steps|actions?|^\W*\d|step \d", title)
    )
