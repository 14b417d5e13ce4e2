"""Prompts at the start of a line: a shell's, perhaps with a machine's name, or another program's."""

import re
from typing import NamedTuple

from stepwell.runbook.reader.code.command_detection import classify, is_known
from stepwell.runbook.reader.cues.machines import OWN_MACHINE, SWITCH

UNNAMED = "the shell that its prompt shows"  # bash's default prompt, as containers have it
SHELL = (
    r"(?:\([\w.-]+\) ?)?(?:"
    r"(?:I have no name!|[\w.-]+)@(?P<host>[\w.<>-]+)(?:[: ] ?[~/][^\s$#]*| [\w.-]+)?(?: \([\w./-]+\))?:? ?[$#%]"
    r"|\[(?:[\w.-]+@)?(?P<bracketed>[\w.<>-]+)(?:[ :][^\]]*)?\] ?[$#]"
    r"|(?P<unnamed>(?:ba)?sh-\d[\d.]*[$#]|/[\w/.-]* ?[$#](?= \S)|root \[ \S+ \]#)"
    r"|(?P<named>[A-Za-z][\w.-]*)(?::[~/][^\s$#]* ?)?[$#]"
    r"|(?:~[\w/.-]* ?)?\$>?|➜  \S+(?: git:\(\S+\)(?: ✗)?)?(?= +[^-\s])|[❯➜]|%(?= [a-z.])"
    r")(?:[ \t]+|$)"
)
SEVERAL = r"([a-z][\w./-]*[(\[]\d[\d/|,-]*[)\]]|[a-z][\w-]*-[a-z](?:/[a-z])+)(?::/\S* )?# +"
OTHER = (
    r"(?:>>>|\(gdb\)|\(Pdb\)|In \[\d+\]:|PS [^>]*>|[A-Z]:\\[^>]*>|irb\([^)]*\)\S*|\[\d+\] pry\S*|MariaDB \[.*?\]>"
    r"|[\w-]+=[#>]|\[ ?\w+ ?\] \w+>"
    r"|[A-Za-z\d][\w.:@-]*(?:\[\d+\]|\(\w+\))?>|[\w-]+(?: \[[\w: ]+\])? ?\([\w /.:-]+\) ?[#>]"
    r"|[\w-]+ \[[\w: ]+\] [#>]|" + SWITCH + r" ?#)(?:\s|$)"
)


class Prompt(NamedTuple):
    length: int
    machine: str = ""
    foreign: bool = False
    doubtful: bool = False
    root: bool = False  # a bare #


def prompt(line: str) -> Prompt | None:
    indent = len(line) - len(line.lstrip())
    if line.startswith("$ ", indent):
        return Prompt(len(line) - len(line[indent + 1 :].lstrip()))
    if not re.search(r"[$#%>❯➜]|^\s*(?:\(|In )", line[:120]):
        return None
    # A writer's way to name several hosts: `web(1/2/3)# ls`, `web0[12]# ls`, `web-a/b:/tmp # ls`.
    if found := re.compile(SEVERAL).match(line, indent):
        return Prompt(found.end(), found[1])
    if (found := re.compile(OTHER).match(line, indent)) and not _redirects(found[0], line[found.end() :]):
        return Prompt(found.end(), foreign=True)
    if found := re.compile(SHELL).match(line, indent):
        name = found["host"] or found["bracketed"] or found["named"] or ""
        machine = UNNAMED if found["unnamed"] else "" if re.search(OWN_MACHINE, name) else name
        return Prompt(
            found.end(), machine, doubtful=bool(found["named"]) and classify(line[found.end() :]) in ("other", "wordy")
        )
    # To bash, `db1 # reboot` is a program and a comment, and `db1 $ reboot` and `$db1 reboot` are commands.
    found = re.compile(r"([a-z][\w.-]*) +([#$]) +|\$([a-z]+) +").match(line, indent)
    if found and not is_known(name := found[1] or found[3]):
        typed, is_sure = classify(line[found.end() :]), name[-1].isdigit() or found[2] == "$"
        if typed == "command" or (is_sure and typed == "maybe"):
            return Prompt(found.end(), "" if re.search(OWN_MACHINE, name) else name, doubtful=not is_sure)
    # `> kubectl get pods` and `$kubectl get pods` are valid shell, but not what was meant.
    if (found := re.compile(r"> +|\$(?=[a-z]+ )").match(line, indent)) and classify(line[found.end() :]) == "command":
        return Prompt(found.end(), doubtful=True) if " " in line[found.end() :].strip() else None
    return None


def _redirects(start: str, rest: str) -> bool:
    """`date> file`"""
    return classify(start.strip().removesuffix(">")) == "command" and bool(re.fullmatch(r"\s*\S*[/.]\S+", rest))
