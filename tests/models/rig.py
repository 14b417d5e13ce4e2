"""One call to a model, through the real performer."""

import asyncio
import os
from pathlib import Path

import pytest

from stepwell.engine.effects.models import CallModel, Turn
from stepwell.engine.signals import Failure
from stepwell.host.context import EffectContext, HostSettings
from stepwell.host.models import Models

TURNS = (Turn("user", "first question"), Turn("assistant", "first answer"), Turn("user", "second question"))


def call(model, url=None, write=None, step_timeout=None, **fields):
    async def perform():
        models = Models(HostSettings(Path.cwd(), os.environ, None, step_timeout, model, url))
        try:
            return await models.perform(CallModel(TURNS, stream=bool(write), **fields), EffectContext(1, write, print))
        finally:
            await models.close()

    return asyncio.run(perform())


def failure_of(*arguments, **fields):
    with pytest.raises(Failure) as caught:
        call(*arguments, **fields).answer()
    assert "\n" not in caught.value.message
    return caught.value
