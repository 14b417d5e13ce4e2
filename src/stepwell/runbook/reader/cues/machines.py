"""Prose that names a machine."""

import re
from typing import Literal, NamedTuple

from stepwell.runbook.reader.code.prompts import OWN_MACHINE, SWITCH
from stepwell.runbook.reader.cues import prose as cues

CONTAINERS = ("pod", "container", "toolbox")
HOSTS = ("node", "host", "server", "machine", "vm", "instance", "box", "guest", "console")
ROLES = ("bastion", "jumpbox", "master", "primary", "secondary", "replica", "standby", "leader", "worker", "switch")
DEVICES = ("hypervisor", "broker", "router", "ncn", "bmc", "slave", "controller", "gateway", "balancer", "appliance")
NOUN = rf"(?:{'|'.join(CONTAINERS + HOSTS[:-1] + ROLES + DEVICES)})(?:e?s)?\b(?![/'’-]\w)"
DETERMINER = r"(?:(?:the|an?|each|every|all|any|one|both|that|those|these|your|either|another|of) )"
FILLER = r"(?:(?!(?:to|for|in|on|with|and|that|which|is|are|by|from|if|run|of|the)\b)[\w`<>$./-]+ )"
NOT_A_PLACE = (
    r"(?! (?:name|log|list|status|ui|dashboard|page|spec|object|resource|detail|metric|level|branch|key|side|type|pool"
    r"|group|port|definition|manifest|template|config\w*|setting|tab|cr|yaml)s?\b)"
)
DESCRIBED = rf"{DETERMINER}{{0,3}}{FILLER}{{0,4}}?{NOUN}(?: {NOUN})*+{NOT_A_PLACE}(?: `[\w.<>$-]+`)?"
# Web sites, files, systems, disks and interfaces have names that look like a host's.
NOT_A_HOST = (
    r"(?!(?:www|docs|portal|registry|console)\.|[\w.-]+\.(?:ya?ml|json|md|txt|conf|sh|log|gz|io)\b(?![.-]\w)|127\.|0\."
    r"|(?:k[38]s|rhel|el|centos|sles|win|ipv|eth|ens|enp|bond|vlan|tun|sd[a-z]|nvme|md|x|arm|amd|v|s|ec|python|step)-?\d)"
)
HOSTNAME = (
    rf"{NOT_A_HOST}(?:[a-z][a-z-]*\d++(?![a-z]{{4}})[\w.-]*"
    r"|[a-z][\w*-]*(?:\.[\w-]+)+\.[a-z]{2,}|\d+(?:\.\d+){3})\b(?![/:]\w)"
)
NAMED = rf"`{NOT_A_HOST}(?:[\w-]+@)?[a-z<$][\w.<>${{}}-]*`|(?:the )?`?{HOSTNAME}`?"
PLACE = rf"(?P<place>{DESCRIBED}|{NAMED})"
# Where the sentence leaves no doubt that a machine is meant, it may be called anything but these.
ANYTHING = (
    rf"(?P<place>{DETERMINER}{{1,3}}{FILLER}{{0,2}}(?!(?:page|tab|screen|dashboard|ui|hand|left|right|line|terminal|prompt"
    r"|cluster|branch|run|day|output|file|directory|folder|repo\w*|project|namespace|issue|ticket|step|web)s?\b)[\w-]+)"
)
OWN = (
    r"\b(?:on|from) (?:your|my|our|the|a) (?:own |local )*(?:laptop|workstation|desktop|computer|mac\b)"
    r"|\b(?:on|from) (?:your (?:own |local )*machine|(?:the |your |a )?local (?:machine|host|shell|terminal)|localhost)"
    r"|^locally\b|\b(?:run|execute)\b(?: (?:this|these|it|the following|commands?|`[^`]*`))* locally"
)
WHAT = r"(?: (?:this|these|it|them|all|the|following|next|below|same|commands?|steps?|script|procedure|again|`[^`]*`))*"


class Mention(NamedTuple):
    name: str
    # "Log in to db1", "On db1, run", a prompt, "the logs on db1", an opener that gives no shell, "locally", "log out"
    how: Literal["entered", "stated", "marked", "passing", "broken", "own", "left"]
    whole_file: bool = False

    @property
    def is_many(self) -> bool:
        return bool(re.match(r"(?:each|every|all|both)\b", self.name))

    @property
    def is_container(self) -> bool:
        return any(word in self.name for word in CONTAINERS)

    @property
    def is_switch(self) -> bool:
        return self.how != "passing" and bool(re.search(rf"^{SWITCH}$|\bswitch|\(config", self.name))

    @property
    def distinguishing_words(self) -> set[str]:
        words = {word.removesuffix("s") for word in re.findall(r"[a-z\d]+", self.name)}
        return words - {*CONTAINERS, *HOSTS, "the", "a", "an", "that", "any", "of", "same", "remote", "affected"}


def mention(plain: str, introduces: bool) -> Mention | None:
    """`introduces`: the sentence holds a command, or leads to one."""
    text = plain.lower()
    if marker := re.match(r"\W{0,3}\(`([^`]+?) ?[#$>]`", text):
        return Mention(marker[1], "own" if re.search(OWN_MACHINE, marker[1]) else "marked")
    if "." in text and " " not in text and re.fullmatch(rf"`?{HOSTNAME}`?:?", text):  # a heading, mostly
        return Mention(text.strip("`:"), "stated")
    if not re.search(r"\b(?:on|onto|in|into|inside|within|to|from|locally|out|exit|leave|enter|access|each)\b", text):
        return None
    # A mistyped opener must not leave its steps to run here.
    if opener := re.match(r"on (?:`([^`]+ [^`]+)`|(ssh [^\s,:]+))(?::$|[,:] (?:run|execute)\b)", text):
        return Mention(opener[1] or opener[2], "stated")
    text = re.sub(r"`[^`]*`", lambda code: "`a command`" if " " in code[0] else code[0], text)
    if re.search(OWN, text) and not re.search(r"\b(?:ssh|log ?in|copy|upload|then)\b", text):
        return Mention("", "own") if introduces or cues.is_imperative(text) else None
    if re.match(rf"{cues.OPENING}(?:log ?(?:out|off)|exit|leave|disconnect)\b(?! code| status)", text):
        return Mention("", "left")
    return _other_machine(text, introduces)


def _other_machine(text: str, introduces: bool) -> Mention | None:
    everything = r"\b(?:all|these|following) (?:\w+ ){0,2}(?:commands|steps)|this (?:procedure|runbook|guide|page)"
    whole_file = bool(re.search(everything, text))
    instructs = introduces or cues.is_imperative(text)
    if name := _entered(text):
        return Mention(name, "entered", whole_file) if instructs or whole_file or "logged" in text else None
    if name := _stated(text, instructs):
        return Mention(name, "stated", whole_file)
    name = _passing(text) if instructs else ""
    return Mention(name, "passing") if name else None


def _entered(text: str) -> str:
    """ "Log in to db1"."""
    verb = r"\b(?:ssh(?:'?ing)?|log(?:ged|ging)? ?(?:in|on)|`?(?:rsh|exec|ssh)`?|shell|session|ssh access|jump|hop)"
    into = r"(?: as \S+)? ?(?:in ?to|on ?to|to|on|in(?= the))"
    if not re.search(rf"{verb}{into} |^enter ", text):
        return ""
    return _place(rf"{verb}{into} {PLACE}|^enter (?P<inside>{DESCRIBED})", text) or _place(
        rf"\bssh(?:'?ing)?`? ?(?:in ?to|on ?to|to) (?:{ANYTHING}|(?P<inside>[\w-]+\.[\w.-]*\w))", text
    )


def _stated(text: str, instructs: bool) -> str:
    """ "On db1, run" and "Run it on db1"."""
    opening = rf"(?:^\W*{cues.OPENING}(?:back |once |while |as (?:\S+ ){{1,3}})?|[,;] (?:then )?)"
    runs = rf"\b(?:run|ran|running(?= th)|executed?|issued?|performed|perform|done|do|repeat){WHAT}(?: as \S+)?"
    within = rf"(?:from|inside|within|in)(?: inside| within| of)? (?P<inside>{DESCRIBED})"
    if re.search(rf"{opening}(?:on|from|inside|within|in) |\(on ", text):
        tells = r"(?: \([^()]*\))?,? (?:run|execute)\b"
        found = _search(rf"{opening}(?:on {PLACE}|{within})(?:{tells}|[,:)]|$| (?:do|as|where|that|which|you)\b)", text)
        # "In the node, the kubelet fails" is no order to go there.
        if found and not re.match(r".*\bin (?!.*(?:pod|container|vm|guest|toolbox|\brun|execute))", found[0]):
            return _name(found)
        if name := _place(rf"\(on {PLACE}\)$", text) or _place(rf"{opening}on {ANYTHING}(?:{tells}|:$)", text):
            return name
    is_about_commands = instructs or re.search(r"\b(?:commands?|steps?|procedure|script|this)\b", text)
    if is_about_commands and re.search(rf"{runs} (?:on|from|in|inside|within) ", text):
        return _place(rf"{runs} (?:on {PLACE}|{within})", text)
    return ""


def _passing(text: str) -> str:
    """ "Restart it on db1", which may only say what the command is about."""
    if not re.search(rf"\b{NOUN}|\d|\.\w", text):
        return ""
    about = r"(?<!based )(?<!depending )(?<!depends )(?<!information )(?<!details )(?<!more )(?<!click )(?<!impact )"
    about += r"(?<!listens )(?<!listening )"
    goes = r"(?:connect(?:ed|ing)?|go|switch|attach|sign|remote) (?:in ?)?to"
    boxed = r"in(?= (?:the|an?|each) (?:\S+ )?(?:vm|guest|container|pod)\b)"
    return _place(
        rf"{about}\b(?:on|inside|access|{goes}|{boxed}|^for(?= each| every)) (?P<place>{DESCRIBED})"
        rf"|{about}\b(?:on|connect(?:ed|ing)? to) (?P<inside>`?{HOSTNAME})",
        text,
    )


def _place(pattern: str, text: str) -> str:
    found = _search(pattern, text)
    return _name(found) if found else ""


def _search(pattern: str, text: str) -> re.Match[str] | None:
    found = re.search(pattern, text[:1000])
    is_here = found and re.search(
        r"\b(?:this|local|current|localhost|api server|virtual machine manager)\b", _name(found)
    )
    return None if is_here else found


def _name(found: re.Match[str]) -> str:
    name = (found["place"] or found["inside"]).replace("`", "")
    return name.removeprefix("the ") if re.fullmatch(r"the \S*[\d.]\S*", name) else name
