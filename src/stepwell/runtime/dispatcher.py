"""Routes each of a run's effects to its performer, and masks secrets in the result."""

import asyncio
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from stepwell.engine.effects import Effect
from stepwell.engine.effects.editor import EditText
from stepwell.engine.effects.models import CallModel
from stepwell.engine.effects.people import Question
from stepwell.engine.effects.programs import Compute, LoadRunbook
from stepwell.engine.effects.shell import RunShell, ShellResult
from stepwell.engine.effects.system import ReadEnvironment, ReadFile, Recall, Remember
from stepwell.engine.signals import Failure, internal
from stepwell.engine.text import BadInput
from stepwell.host.context import EffectContext, Performer
from stepwell.host.model_keys import keys_in_files
from stepwell.host.performers import Host, family_of
from stepwell.runtime.driver import Halt
from stepwell.runtime.questions.routing import Person, Questions
from stepwell.runtime.secrets.vault import MaskedStream, map_text
from stepwell.runtime.state import RunState
from stepwell.store import StoreError

LONGEST_HELD = 17 * 2**20
PROMPT_PATIENCE = 0.5  # seconds of quiet after which held output is taken for a prompt, and shown


class EffectDispatcher(Performer):
    def __init__(self, run: RunState, person: Person | None) -> None:
        super().__init__(run.settings)
        self.questions = Questions(run, self, person)
        self._run = run
        self._vault = run.vault
        self._host = Host(run.settings)

    async def perform(self, effect: Effect[Any], context: EffectContext) -> Any:
        if isinstance(effect, Question):
            return await self.questions.answer(effect, context.task)
        try:
            return await self._perform(effect, context)
        except Failure as failure:
            message, command = self._vault.hide(failure.message), self._vault.hide(failure.command)
            failure.message, failure.command = message, command
            raise
        except (Halt, StoreError):
            raise
        except Exception as error:
            fault = internal(error, effect.touches_world)
            fault.message = self._vault.hide(fault.message)
            raise fault from error

    async def release(self, task: int) -> None:
        await self._host.release(task)

    async def close(self) -> None:
        await self._host.close()

    def learn_file_keys(self) -> None:
        """Mask the model keys in the .env files, whatever comes to print one."""
        for name, value in keys_in_files(self.settings).items():
            self._vault.declared.add(name)
            self._vault.learn(name, value, "environment")

    async def _perform(self, effect: Effect[Any], context: EffectContext) -> Any:
        vault, store = self._vault, self._run.store
        match effect:
            case Recall(runbook):
                return vault.mask(store.recall(runbook))
            case Remember(runbook, name, value):
                return store.remember(runbook, name, vault.reveal(value))
            case LoadRunbook(path):
                return self._load(path)
            case Compute():
                return vault.mask(effect.evaluate(effect.expression, vault.reveal(effect.values)))
            case ReadFile(source=True):  # a script's own text is never a secret
                return await self._host.perform(vault.reveal(effect), context)
            case EditText():  # the editor shows references to secrets, which stay references
                return vault.mask(vault.reveal(await self._host.perform(effect, context)))
            case ReadEnvironment():
                found = await self._host.perform(effect, context)
                return {name: vault.consider(name, value, "environment") for name, value in found.items()}
        with self._masked_output(effect, context) as context:
            result = await self._outside(effect, context)
            if isinstance(effect, RunShell):
                self._learn_secrets(effect, result)
            elif isinstance(effect, ReadFile):
                vault.learn(effect.assigns, result.removesuffix("\n"), "step")
            return vault.mask(result)

    async def _outside(self, effect: Effect[Any], context: EffectContext) -> Any:
        family = family_of(effect)
        if family == "repair":
            from stepwell.runtime.repairing import perform

            output = self._run.recent.last_output(context.task)
            return await perform(self._vault.reveal(effect), self.settings, context, output)
        if isinstance(effect, CallModel):
            if reason := self._run.usage.overspent(self._run.policy.options):
                raise Halt(reason)
            self.learn_file_keys()  # the person may just have added one
            keys = self._vault.reveal(effect.keys)
            return await self._host.perform(replace(map_text(effect, self._vault.hide), keys=keys), context)
        return await self._host.perform(self._vault.reveal(effect) if self._vault.in_use else effect, context)

    def _learn_secrets(self, effect: RunShell, result: ShellResult) -> None:
        """Those that a command made, before any of its output is shown."""
        written = effect.command.parts[::2]
        if result.output is not None and effect.assigns and not result.failed:
            self._vault.learn(effect.assigns[0], result.output.removesuffix("\n"), "step", effect.command, True)
        for name, variable in result.changes.variables.items():
            if variable is not None and not any(str(variable.value) in source for source in written):
                self._vault.learn(name, variable.value, "step", effect.command)

    @contextmanager
    def _masked_output(self, effect: Effect[Any], context: EffectContext) -> Iterator[EffectContext]:
        stream = MaskedStream(self._vault, lambda text: context.write(text.encode(errors="surrogateescape")))
        stream.holding = isinstance(effect, RunShell) and any(map(self._vault.is_secret, effect.assigns))
        # `read -p Password: PASSWORD` must show its prompt. What is being saved as a secret is never a prompt.
        may_prompt = self.settings.terminal is not None and not getattr(effect, "capture", False)

        def write(chunk: bytes) -> None:
            stream.feed(chunk)
            if len(stream.held) > LONGEST_HELD:
                stream.release()
            elif stream.holding and may_prompt:
                asyncio.get_running_loop().call_later(PROMPT_PATIENCE, stream.release_decided)

        try:
            yield context._replace(write=write)
        finally:
            stream.finish()

    def _load(self, path: str) -> str:
        from stepwell.runbook.serial import to_json
        from stepwell.runtime.launch.launching import runnable
        from stepwell.runtime.launch.loading import load_runbook

        try:
            program = runnable(load_runbook(Path(self.settings.directory, path)))
        except BadInput as error:
            raise Failure(str(error)) from None
        self._vault.declared.update(given.name for given in program.inputs if given.secret)
        return json.dumps(to_json(program))
