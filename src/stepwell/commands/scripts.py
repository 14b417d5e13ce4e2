"""Calling a script: the user's, or one of the bundled ones."""

import re
from pathlib import PurePosixPath

from stepwell.commands import stdlib
from stepwell.commands.blocks import check_depth
from stepwell.commands.calls import Call, Resolver
from stepwell.commands.lines import GiveOutput, Lines
from stepwell.commands.scope import Scope, refusal
from stepwell.commands.sealing import plain
from stepwell.engine.boundaries import FrameEnd
from stepwell.engine.effects.system import ReadFile, ReadPackageFile
from stepwell.engine.entries import Entry, Work
from stepwell.engine.places import Place, Source
from stepwell.engine.services import Services

PARAMETERS = ("_0", "_1", "_*", "_@")
DOCUMENTATION = re.compile(r"^%% (Description|Usage|Example): *(.*)", re.MULTILINE)


class ScriptEnd(FrameEnd):
    """Gives the caller its parameters back, however the script ends."""

    def __init__(self, parameters: tuple[str, ...], lines: Lines) -> None:
        self.lines = lines  # all of them, for a jump
        self.parameters = parameters

    def close(self, services: Services) -> None:
        super().close(services)
        scope = Scope(services)
        for name, value in zip(PARAMETERS, self.parameters, strict=True):
            if value:
                scope.put(name, value)
            else:
                services.variables.put(name, None)


class Script(Entry):
    def __init__(self, source: Source, registry: Resolver) -> None:
        self.source = source
        self.registry = registry

    def run(self, services: Services) -> None:
        source, fence = self.source, bool(self.source.options.get("fence"))
        procedure = services.task.frame.procedure if fence else procedure_name(source.file)
        lines = Lines.of(source.text, self.registry, Place(source.file, source.line, procedure, inner=fence))
        services.stack.push(lines, *([GiveOutput()] if fence else []))


def run_user_script(call: Call) -> Work[None]:
    check_depth(call.services)
    path = plain(call.name)
    _enter(call, (yield from ReadFile(path, source=True)), path)


def run_bundled_script(call: Call) -> Work[None]:
    check_depth(call.services)
    _enter(call, (yield from read_bundled(call.name)), f"stdlib/{call.name}.neuro")


def read_bundled(name: str) -> ReadPackageFile:
    return ReadPackageFile(stdlib.__name__, f"{name}.neuro")


def procedure_name(file: str) -> str:
    return PurePosixPath(file).name or "main"


def _enter(call: Call, text: str, file: str) -> None:
    scope, procedure, message = call.scope, procedure_name(file), call.message
    lines = Lines.of(text, call.line.registry, Place(file, 1, procedure))
    call.services.enter(procedure, ScriptEnd(tuple(map(scope.get, PARAMETERS)), lines), shared=True)
    pairs = ",".join(f"{key}={value}" for key, value in sorted(call.options.items()))
    for name, value in zip(PARAMETERS, (call.name, message, message, pairs), strict=True):
        scope.put(name, value)
    for name, value in call.options.items():
        if reason := refusal(name):
            call.ignore(name, f"a variable's name {reason}")
        else:
            scope.put(name, value)
    call.services.stack.push(lines)
