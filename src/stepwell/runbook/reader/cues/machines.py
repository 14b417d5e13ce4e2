"""What marks a sentence as naming the machine on which to run something."""

import re
from typing import Literal, NamedTuple

from stepwell.runbook.reader.cues.grammar import OPENING, is_imperative
from stepwell.runbook.reader.cues.weighing import Cue, Table, compiled

OWN_MACHINE = (
    r"(?i)local|laptop|desktop|workstation|macbook|mbp|^(?:linux|unix|shell|bash|sh|user|root|my-?\w*|dev|mac)$"
)
SWITCH = r"(?i:sw(?:itch)?(?:[-\d][\w-]*)?|router\d*|[\w-]*(?:leaf|spine)[\w-]*)"
CONTAINERS = ("pod", "container", "toolbox")
HOSTS = ("node", "host", "server", "machine", "vm", "instance", "box", "guest", "console")
ROLES = ("bastion", "jumpbox", "master", "primary", "secondary", "replica", "standby", "leader", "worker", "switch")
DEVICES = ("hypervisor", "broker", "router", "ncn", "bmc", "slave", "controller", "gateway", "balancer", "appliance")
NOUN = rf"(?:{'|'.join(CONTAINERS + HOSTS[:-1] + ROLES + DEVICES)})(?:e?s)?\b(?![/'’-]\w)"
DETERMINER = r"(?:(?:the|an?|each|every|all|any|one|both|that|those|these|your|either|another|of|this) )"
FILLER = (
    r"(?:(?!(?:to|for|in|on|with|and|or|that|which|is|are|by|from|if|run|of|the|as|when|using|we|you)\b)"
    r"(?:[\w`<>$./-]+|\([^()]{1,20}\)) )"
)
NOT_A_PLACE = (
    r"(?! (?:name|log|list|status|ui|dashboard|page|spec|object|resource|detail|metric|level|branch|key|side|type|pool"
    r"|group|port|definition|manifest|template|config\w*|setting|tab|cr|yaml|image|registry|network|label|role|id|count"
    r"|creation|restart|start\w*|failure|boot|health|state|version|size|account|cluster|repo\w*|file|director\w+)s?\b)"
)
DESCRIBED = rf"{DETERMINER}{{0,3}}{FILLER}{{0,4}}?{NOUN}(?: {NOUN})*+{NOT_A_PLACE}(?: `[\w.<>$-]+`)?"
# Web sites, files, systems, disks and interfaces have names that look like a host's.
NOT_A_HOST = (
    r"(?!(?:www|docs|portal|registry|console)\.|[\w.-]+\.(?:ya?ml|json|md|txt|conf|sh|log|gz|io)\b(?![.-]\w)|127\.|0\."
    r"|(?:k[38]s|rhel|el|centos|sles|win|ipv|eth|ens|enp|bond|vlan|tun|sd[a-z]|nvme|md|x|m|aarch|arm|amd|v|s|ec"
    r"|python|step)-?\d)"
)
HOSTNAME = (
    rf"{NOT_A_HOST}(?:[a-z][a-z-]*\d++(?![a-z]{{4}})[\w.-]*"
    r"|[a-z][\w*-]*(?:\.[\w-]+)+\.[a-z]{2,}|\d+(?:\.\d+){3})\b(?![/:]\w)"
)
NAMED = rf"`{NOT_A_HOST}(?:[\w-]+@)?[a-z<$][\w.<>${{}}-]*`|(?:the )?`?{HOSTNAME}`?"
NOT_A_MACHINE = (
    r"(?!(?:page|tab|screen|dashboard|ui|hand|left|right|line|terminal|prompt|cluster|branch|run|day|output|file"
    r"|directory|folder|repo\w*|project|namespace|issue|ticket|step|web|console|account|registry|portal|site|system"
    r"|database|user|is|are|and|or|to|as|with|for|in|on|we|you)s?\b)"
)
# Where the sentence leaves no doubt that a machine is meant, it may be called nearly anything.
ANYTHING = rf"{DETERMINER}{{1,3}}{FILLER}{{0,2}}{NOT_A_MACHINE}[\w-]+"
WHAT = r"(?: (?:this|these|it|them|all|the|following|next|below|same|commands?|steps?|script|procedure|again|`[^`]*`))*"
ENTERS = (
    r"\b(?:ssh(?:'?ing|'?e?d)?|log(?:ged|ging)? ?(?:in|on)|`?(?:rsh|exec|ssh)`?|shell|session|ssh access|jump|hop)"
    r"(?: as \S+)? ?(?:in ?to|on ?to|to|on|in(?= the| `)) "
)
CLAUSE = rf"(?:^\W*{OPENING}(?:back |once |while |as (?:\S+ ){{1,3}})?|[,;] (?:then )?|\()"
RUNS = (
    r"\b(?<!when you )(?<!as you )(?<!used to )(?<!no longer )"
    rf"(?:run|ran|running(?= th)|executed?|issued?|performed|perform|done|do|repeat){WHAT}(?: as \S+)? "
)
TELLS = r"(?: \([^()]*\))?,? (?:and )?(?:run|execute)\b"
ENDS = rf"{TELLS}|[,:)]|$| (?:do|as|where|that|which|you|we|such as)\b"
ABOUT = "".join(
    f"(?<!{word} )" for word in ("based", "depending", "depends", "information", "details", "more", "click")
)
ABOUT += "".join(
    f"(?<!{word} )"
    for word in ("impact", "listens", "listening", "scheduled", "effect", "relies", "focus", "used to run")
)
PLACES = {"described": DESCRIBED, "named": NAMED, "host": rf"`?{HOSTNAME}`?", "anything": ANYTHING}
PLACES |= {"environment": r"(?:production|staging|g?prd|gstg|prod)\b"}
PLACES |= {"hosted": r"(?:the |an? )?(?:\w+ )?cloud ?shell"}
PLACES |= {"dotted": r"[\w-]+\.[\w.-]*\w", "bare": rf"(?:{NOT_A_MACHINE}{FILLER}){{1,2}}?{NOT_A_MACHINE}[\w-]+"}

# "Log in to db1"; "On db1, run"; a prompt; "Read the logs on db1"; "The logs are on db1"; a heading "db1.example.com";
# an opener that gives no shell; "locally"; "log out"
How = Literal["entered", "stated", "marked", "passing", "hinted", "titled", "broken", "own", "left"]
WEAK = ("passing", "hinted")


class Way(NamedTuple):
    """A way of naming a machine: the words before it, what it may be called, and the words after it."""

    how: How
    before: str
    places: str
    after: str = ""
    only_in_orders: bool = False


# The first that fits holds.
WAYS = (
    Way("entered", ENTERS, "described named", only_in_orders=True),
    Way("entered", r"^enter |\b(?:copy|upload|transfer)\b[^,;]{0,40} (?:on)?to (?=.*\band\b)", "described", "", True),
    Way("entered", r"\bssh(?:'?ing)?`? ?(?:in ?to|on ?to|to) ", "anything dotted", only_in_orders=True),
    Way(
        "entered",
        r"\blog ?(?:in|on) ?to ",
        "anything bare",
        r"(?: (?:on|in|as) [^,.]{1,30})? and (?:try to |then )?(?:run|execute)\b",
    ),
    Way("stated", CLAUSE + "on ", "described named", ENDS),
    Way("stated", CLAUSE + r"(?:from|inside|within)(?: inside| within| of)? ", "described", ENDS),
    Way("stated", CLAUSE + "from ", "host", ENDS),
    Way("stated", CLAUSE + r"in (?=.*(?:pod|container|vm|guest|toolbox|\brun|execute))", "described", ENDS),
    Way("stated", CLAUSE + "on ", "anything", rf"{TELLS}|:$"),
    Way("stated", RUNS + "on ", "described named"),
    Way("stated", RUNS + r"(?:from|inside|within|in)(?: inside| within| of)? ", "described"),
    Way("stated", RUNS + "from ", "host"),
    Way("stated", rf"(?:{RUNS}|{CLAUSE})(?:in|from) ", "hosted"),
    Way("stated", r"^(?:run|execute) (?:this )?on ", "bare", r":?$"),
    Way("passing", r"\b(?:console|shell) (?:in|on) ", "environment", only_in_orders=True),
    Way("passing", ABOUT + r"\b(?:on|inside|access) |^for (?=each|every)", "described", only_in_orders=True),
    Way("passing", r"\b(?:connect(?:ed|ing)?|go|switch|attach|sign|remote) (?:in ?)?to ", "described", "", True),
    Way("passing", r"\bin(?:to)? (?=(?:the|an?|each) (?:\S+ )?(?:vm|guest|container|pod)\b)", "described", "", True),
    Way("passing", r"\b(?:in|from) (?=the (?:\S+ )?toolbox)", "described"),
    Way("passing", ABOUT + r"\b(?:on|connect(?:ed|ing)? to) ", "host", only_in_orders=True),
    Way("hinted", ENTERS, "described named anything"),
    Way("hinted", ABOUT + r"\b(?:on|in|into|inside|from) ", "described"),
)
OWN = Table(
    r"\b(?:on|from) (?:your|my|our|the|a) (?:own |local )*(?:laptop|workstation|desktop|computer|mac\b)",
    r"\b(?:on|from) (?:your (?:own |local )*machine|(?:the |your |a )?local (?:machine|host|shell|terminal))",
    rf"^locally\b|\b(?:on|from) localhost|\b(?:run|execute)\b{WHAT} locally|\bfrom your terminal\b",
    Cue(-3, "", r"\b(?:ssh|log ?in|copy|upload|then)\b"),
)
LEAVES = Table(
    rf"^{OPENING}(?:log ?(?:out|off)|exit|leave|disconnect)\b(?! code| status)",
    r"\bcop(?:y|ied)\b.{0,30} off (?:of )?the (?:host|machine|server|node)",
)
NOT_ELSEWHERE = (
    r"\b(?:this|local|current|localhost|api server|machine manager|linux machine|your machine|our host|mac"
    r"|windows|same|new machine)\b"
)
# In passing, these are what a client talks to.
SERVICE = (
    r"(?<!ec2 )(?<!gcp )(?<!vm )(?<!compute )\binstances?$|\b(?:sql|postgres\w*|mysql|pmm|grafana|dns|vault) server"
)
EVERYTHING = r"\b(?:all|these|following) (?:\w+ ){0,2}(?:commands|steps)|this (?:procedure|runbook|guide|page)"
# Beside those in the table of programs, these act on the machine that runs them.
ACTS_ON_HOST = r"localhost|127\.0\.0\.1|(?<![\w.])/(?:var|etc|opt|proc|sys)/|^(?:docker|podman)"
# What is seldom meant for the reader's own machine, unless the whole page is followed on a server.
FOR_SERVER = Table(
    Cue(3, "it acts on a server's files", r"(?<![\w.:])/(?:var/(?!folders|tmp)|opt/(?!homebrew)|srv/|usr/share/)"),
    Cue(3, "it acts on a server", r"(?m)^(?:systemctl|service|sv|journalctl|supervisorctl|reboot|shutdown|crictl)\b"),
    Cue(3, "it acts on a server's kernel or disks", r"^(?:dmesg|modprobe|ethtool|lsblk|mkfs|fsck|resize2fs|u?mount)\b"),
    Cue(
        3,
        "it is a server's own tool",
        r"^(?:\w{3,}-\w*(?:ctl|rails|rake|psql)|ceph|rbd|etcdctl|patronictl|ov[ns]-\w+) ",
    ),
    Cue(
        3,
        "it needs root",
        r"^sudo (?!.*(?:\b(?:install|update|upgrade|socat|chmod|ln|add-apt\S+)\b|~|/usr/local|/etc/hosts))",
    ),
)
# A site's own tool that hands over to a client, or that may give a shell: `gds aws ...`, `deployer exec ...`.
WRAPS = r"(?:bundle exec|(?P<own>[\w-]+))(?P<words>(?: [^\s'\"|]+){1,6})"
MAY_OPEN = r"^(?!.* (?:--|-N|-L) |.* ['\"][^'\"]* ).* (?:ssh|rsh|exec)\b(?!-)"
RUNS_IMAGE = r"^(?:sudo )?(?:docker|podman) run .*-(?:it|ti) (?:.* )?[\w.-]+[/:][\w./:-]+$"
LOGS_IN = r"(?m)^[ \t]*(?:(?:\$ )?ssh (?!-[TNLDV]|git@)[\w<$-]|(?:\(\w+\) ?)?root@[\w.-]+:|[\w-]+\.[\w.-]+:~)"


class Mention(NamedTuple):
    name: str
    how: How
    reason: str = ""
    whole_file: bool = False

    @property
    def is_many(self) -> bool:
        return bool(re.match(r"(?:each|every|all|both)\b", self.name))

    @property
    def is_container(self) -> bool:
        return any(word in self.name for word in CONTAINERS)

    @property
    def is_switch(self) -> bool:
        return self.how not in WEAK and bool(re.search(rf"^{SWITCH}$|\bswitch|\(config", self.name))

    @property
    def distinguishing_words(self) -> set[str]:
        words = {word.removesuffix("s") for word in re.findall(r"[a-z\d]+", self.name)}
        return words - {*CONTAINERS, *HOSTS, "the", "a", "an", "that", "any", "of", "same", "remote", "affected"}


def mention(plain: str, introduces: bool) -> Mention | None:
    """`introduces`: the sentence holds a command, or leads to one."""
    text = plain.lower()[:1000]
    if marker := re.match(r"\W{0,3}\(`([^`]+?) ?[#$>]`", text):
        how: How = "own" if re.search(OWN_MACHINE, marker[1]) else "marked"
        return Mention(marker[1], how, "its sentence starts with that prompt")
    if "." in text and " " not in text and re.fullmatch(rf"`?{HOSTNAME}`?:?", text):  # a heading, mostly
        return Mention(text.strip("`:"), "titled", "its heading is that name")
    if not re.search(
        r"\b(?:on|onto|in|into|inside|within|to|from|locally|out|off|exit|leave|enter|access|each)\b", text
    ):
        return None
    # A mistyped opener must not leave its steps to run here.
    if opener := re.match(r"on (?:`([^`]+ [^`]+)`|(ssh [^\s,:]+))(?::$|[,:] (?:run|execute)\b)", text):
        return Mention(opener[1] or opener[2], "stated", "what follows On opens no shell")
    text = re.sub(r"`[^`]*`", lambda code: "`a command`" if " " in code[0] else code[0], text)
    instructs = introduces or is_imperative(text)
    if said := OWN.weigh(words=text):
        return Mention("", "own", f"the text says {said}") if instructs else None
    if said := LEAVES.weigh(words=text):
        return Mention("", "left", f"the text says {said}")
    return _other_machine(text, instructs)


def _other_machine(text: str, instructs: bool) -> Mention | None:
    whole_file = bool(re.search(EVERYTHING, text))
    is_about_commands = instructs or re.search(r"\b(?:commands?|steps?|procedure|script|this)\b", text)
    for how, before, places, after, only_in_orders in WAYS:
        if only_in_orders and not (instructs or (how == "entered" and (whole_file or "logged" in text))):
            continue
        if before.startswith(RUNS) and not is_about_commands:
            continue
        for start in compiled(before).finditer(text):
            for kind in places.split():
                place = compiled(PLACES[kind]).match(text, start.end())
                if place and after and kind in ("anything", "bare"):  # these have no end of their own
                    place = compiled(f"(?:{PLACES[kind]})(?={after})").match(text, start.end())
                if place and compiled(after).match(text, place.end()) and not _is_no_machine(place[0], how, before):
                    said = text[start.start() : place.end()].strip(",;( ").replace("`", "")
                    return Mention(_name(place[0]), how, f'the text says "{said}"', whole_file and how not in WEAK)
    return None


def _is_no_machine(place: str, how: How, before: str) -> bool:
    """ "SSH into this VM" is about one that was just mentioned."""
    if how in WEAK and re.search(SERVICE, place):
        return True
    return bool(
        re.search(NOT_ELSEWHERE, place.removeprefix("this ") if how == "entered" or before == ENTERS else place)
    )


def _name(place: str) -> str:
    name = place.replace("`", "")
    return name.removeprefix("the ") if re.fullmatch(r"the \S*[\d.]\S*", name) else name
