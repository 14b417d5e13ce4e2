"""The programs and scripts that a runbook starts on this machine, and that it does not provide itself."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from stepwell.runbook import placeholders, variables
from stepwell.runbook import program as model
from stepwell.runbook.analyser import Analyser
from stepwell.runbook.analysis import steps_of
from stepwell.runbook.program import Command, Program, Step
from stepwell.shellsyntax.syntax import parse
from stepwell.shellsyntax.words import ShellError

BUILTINS = """
. : [ alias bg bind break builtin caller cd command compgen complete continue coproc declare dirs disown echo enable
eval exec exit export false fc fg getopts hash help history jobs kill let local logout mapfile popd printf pushd pwd
read readarray readonly return set shift shopt source suspend test time times trap true type typeset ulimit umask
unalias unset wait
"""
INTERPRETER = r"(?:ba|z|da)?sh|python[\d.]*|ruby|perl|node|pwsh|source|\."
SCRIPT_SUFFIX = r".+\.(?:sh|bash|py|rb|pl|js|ps1)"  # `bin/tool` is as a rule built, or another repository's
RELATIVE_PATH = r"(?:[\w.][\w.+-]*/)*\w[\w.+-]*"
# After one of these, the page's commands may be anywhere, among files that are not the repository's.
MOVES_AWAY = r"(?:^|[\s;&|(])(?:cd|pushd|git clone|tar|unzip)\s"
ELSEWHERE = r"(?i)\b(?:clon(?:e|ing)|check(?:ed)? ?out|download)\b|` (?:directory|folder|repo)|://git(?:hub|lab)\.com/"


class Use(NamedTuple):
    line: int
    name: str


def tools(program: Program) -> Iterator[Use]:
    """The first use of each."""
    analyser, accounted = Analyser(), set(BUILTINS.split())
    for _, step in steps_of(program):
        if isinstance(step, model.CommandStep) and step.interpreter and not (step.on or step.elsewhere):
            started = [(step.line, "", tuple(step.interpreter.split()[:1]))]
        else:
            started = [(each.line, each.text, analyser.whole(each.text).programs) for each in _local(step)]
        for line, text, programs in started:
            # The runbook may look for a tool, install it or define it, before it uses it.
            if re.search(r"\b(?:command -v|which|type|hash|install|alias)\b", text):
                accounted.update(re.findall(r"[\w.+-]+", text)[1:])
            accounted.update(analyser.functions.keys() & set(programs))
            for name in programs:
                if name not in accounted and re.fullmatch(r"(?:/[\w/.+-]*/)?\w[\w.+-]*", name):
                    accounted.add(name)
                    yield Use(line, name)


def scripts(program: Program) -> Iterator[Use]:
    """Those with a relative path, unless an earlier step may have made them, or the page has led elsewhere."""
    mentioned: set[str] = set()
    for _, step in steps_of(program):
        if re.search(ELSEWHERE, step.prose):
            return
        if isinstance(step, model.FileStep):
            mentioned.add(step.path.rpartition("/")[2])
        local = _local(step)
        for command in variables.commands_of(step):
            if re.search(MOVES_AWAY, command.text):
                return
            for path in _run_by(command, mentioned):
                if command in local and not getattr(step, "cwd", ""):
                    yield Use(command.line, path)


def _run_by(command: Command, mentioned: set[str]) -> Iterator[str]:
    """Adds the names of the files that the command speaks of to those that are `mentioned`."""
    try:
        lines = list(parse(placeholders.masked(command.text, command.slots)))
    except ShellError:
        return
    for call in (call for line in lines for call in line.calls):
        words = [word for word in call.words if word.text not in ("sudo", "time", "exec", "nohup")]
        interpreted = len(words) > 1 and re.fullmatch(INTERPRETER, words[0].text)
        for word in words[1:2] if interpreted else words[:1]:
            is_script = re.fullmatch(SCRIPT_SUFFIX, word.text) and (interpreted or "/" in word.text)
            is_literal = re.fullmatch(RELATIVE_PATH, word.text) and word.text in command.text
            if is_script and is_literal and word.text.rpartition("/")[2] not in mentioned:
                yield word.text
        mentioned.update(name for word in call.words for name in re.findall(r"[\w.+-]+", word.text))
        mentioned.update(re.findall(r">\s*(?:\S*/)?([\w.+-]+)", command.text) if call.redirects else ())


def _local(step: Step) -> tuple[Command, ...]:
    """The shell commands that the step starts on this machine."""
    commands = variables.commands_of(step)
    if not isinstance(step, model.CommandStep):
        return commands
    if step.language or step.reason.startswith("not valid shell"):
        return ()
    if step.on:
        return commands[:1]
    if step.elsewhere:
        opener = next((at for at, each in enumerate(commands) if each.opens_shell), -1)
        return () if step.machine else commands[: opener + 1]
    return () if step.interpreter else commands
