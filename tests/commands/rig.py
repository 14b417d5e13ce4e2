"""Runs a script on a real machine, with real files and bash. Only the person and the model are scripted."""

import asyncio
import os
from pathlib import Path

from stepwell.commands import LineLanguage
from stepwell.engine.effects.models import CallModel
from stepwell.engine.effects.people import Question, Recover, Reply
from stepwell.engine.notices import Request
from stepwell.engine.places import Source
from stepwell.engine.signals import Abort
from stepwell.host.context import EffectContext, HostSettings
from stepwell.host.performers import Host
from tests.engine.rig import Rig


class ScriptRig(Rig):
    def __init__(self, replies=(), builtins=()):
        super().__init__({"neuro": LineLanguage(builtins)}, self.perform)
        self.replies = list(replies)  # to questions and model calls, in turn

    def perform(self, effect):
        if isinstance(effect, Recover) and not self.replies:
            return Reply("abort")
        if isinstance(effect, Question | CallModel):
            reply = self.replies.pop(0)
            if isinstance(reply, Exception):
                raise reply
            return reply
        host = Host(HostSettings(Path.cwd(), os.environ))
        return asyncio.run(host.perform(effect, EffectContext(1, print, lambda token: None)))

    @property
    def lines(self):
        return self.printed.splitlines()

    @property
    def error(self):
        """What ended the run, if a failure did."""
        ending = self.machine.ending
        return ending.failure.message if isinstance(ending, Abort) else None

    def asked(self, kind):
        return [request.effect for request in self.notices(Request) if isinstance(request.effect, kind)]

    def __getitem__(self, name):
        return self.machine.main.frame.variables[name].value


def run(*lines, replies=(), options=None, **data):
    """Keywords are variables that hold data."""
    return ScriptRig(replies).run(Source("neuro", "\n".join(lines), "test.neuro", options=options or {}), **data)


def script(name, *lines):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("\n".join(lines))
