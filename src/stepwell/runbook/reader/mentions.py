"""Prose that names a machine."""

import re
from typing import Literal, NamedTuple

from stepwell.runbook.reader import cues
from stepwell.runbook.reader.prompts import OWN_MACHINE, SWITCH

CONTAINERS = ("pod", "container", "toolbox")
HOSTS = ("node", "host", "server", "machine", "vm", "instance", "box", "guest", "console")
ROLES = ("bastion", "jumpbox", "master", "primary", "secondary", "replica", "standby", "leader", "worker", "switch")
NOUN = rf"(?:{'|'.join(CONTAINERS + HOSTS[:-1] + ROLES)}|hypervisor|broker|router|ncn|bmc)(?:e?s)?\b(?![/'’-]\w)"
DETERMINER = r"(?:(?:the|an?|each|every|all|any|one|both|that|those|these|your|either|another|of) )"
FILLER = r"(?:(?!(?:to|for|in|on|with|and|that|which|is|are|by|from|if|run|of|the)\b)[\w`<>$./-]+ )"
NOT_A_PLACE = (
    r"(?! (?:name|log|list|status|ui|dashboard|page|spec|object|resource|detail|metric|level|branch|key|side|type|pool"
    r"|group|port|definition|manifest|template|config\w*)s?\b)"
)
DESCRIBED = rf"{DETERMINER}{{0,3}}{FILLER}{{0,4}}?{NOUN}(?: {NOUN})*+{NOT_A_PLACE}(?: `[\w.<>$-]+`)?"
NAMED = (
    r"`(?![\w.-]+\.(?:ya?ml|json|md|txt|conf|sh|log)`)(?:[\w-]+@)?[a-z<$][\w.<>${}-]*`"
    r"|[a-z][a-z-]*\d+[\w.-]*\b(?<!\bk8s)"
)
PLACE = rf"(?P<place>{DESCRIBED}|{NAMED})"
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
    if not re.search(r"\b(?:on|onto|in|into|inside|within|to|from|locally|out|exit|leave|enter|access)\b", text):
        return None
    text = re.sub(r"`[^`]*`", lambda code: "`a command`" if " " in code[0] else code[0], text)
    if re.search(OWN, text) and not re.search(r"\b(?:ssh|log ?in|copy|upload|then)\b", text):
        return Mention("", "own") if introduces or cues.is_imperative(text) else None
    if re.match(rf"{cues.OPENING}(?:log ?(?:out|off)|exit|leave|disconnect)\b(?! code| status)", text):
        return Mention("", "left")
    return _other_machine(text, introduces)


def _other_machine(text: str, introduces: bool) -> Mention | None:
    whole_file = bool(
        re.search(
            r"\b(?:all|these|following) (?:\w+ ){0,2}(?:commands|steps)|this (?:procedure|runbook|guide|page)", text
        )
    )
    instructs = introduces or cues.is_imperative(text)
    enters = r"\b(?:ssh(?:'?ing)?|log(?:ged|ging)? ?(?:in|on)|`?(?:rsh|exec|ssh)`?|shell|session|ssh access|jump|hop)"
    runs = rf"\b(?:run|ran|running(?= th)|executed?|issued?|performed|perform|done|do|repeat){WHAT}(?: as \S+)?"
    if found := _search(
        rf"{enters}(?: as \S+)? ?(?:in ?to|on ?to|to|on|in(?= the)) {PLACE}|^enter (?P<inside>{DESCRIBED})", text
    ):
        return Mention(_name(found), "entered", whole_file) if instructs or whole_file or "logged" in text else None
    opening = rf"(?:^\W*{cues.OPENING}(?:back |once |while )?|[,;] (?:then )?)"
    found = _search(rf"{opening}(?:on {PLACE}|"
                    rf"(?:from|inside|within|in)(?: inside| within| of)? (?P<inside>{DESCRIBED}))"
                    r"(?:[,:]|$| (?:run|execute|do|as|where|that|which|you)\b)", text)  # fmt: skip
    if found and not re.match(r".*\bin (?!.*(?:pod|container|vm|guest|toolbox))", found[0]):
        return Mention(_name(found), "stated", whole_file)
    found = _search(rf"{runs} (?:on {PLACE}|(?:from|in|inside|within)(?: of)? (?P<inside>{DESCRIBED}))", text)
    if found and (instructs or re.search(r"\b(?:commands?|steps?|procedure|script|this)\b", text)):
        return Mention(_name(found), "stated", whole_file)
    about = r"(?<!based )(?<!depending )(?<!depends )(?<!information )(?<!details )(?<!more )(?<!click )(?<!impact )"
    found = _search(rf"{about}\b(?:on|inside|connect (?:in)?to|access) (?P<place>{DESCRIBED})", text)
    return Mention(_name(found), "passing") if found and instructs else None


def _search(pattern: str, text: str) -> re.Match[str] | None:
    found = re.search(pattern, text[:1000])
    is_here = found and re.search(
        r"\b(?:this|local|current|localhost|api server|virtual machine manager)\b", _name(found)
    )
    return None if is_here else found


def _name(found: re.Match[str]) -> str:
    return (found["place"] or found["inside"]).replace("`", "")
