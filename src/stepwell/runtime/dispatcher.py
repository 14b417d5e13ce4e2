"""Routes each of a run's effects to its performer, and masks secrets in the result."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from stepwell.engine.effects import Effect
from stepwell.engine.effects.editor import EditText
from stepwell.engine.effects.models import CallModel
from stepwell.engine.effects.people import Question
from stepwell.engine.effects.programs import Calculate, Compute, LoadRunbook
from stepwell.engine.effects.shell import RunShell, ShellResult
from stepwell.engine.effects.system import ReadEnvironment, ReadFile, Recall, Remember
from stepwell.engine.places import is_url
from stepwell.engine.signals import Failure, internal
from stepwell.engine.text import BadInput
from stepwell.gradual import gradually, is_large
from stepwell.host.context import EffectContext, Performer
from stepwell.host.model_keys import keys_in_files
from stepwell.host.performers import Host, family_of
from stepwell.runtime.approval.gate import ApprovalGate
from stepwell.runtime.driver import Halt, Postponed
from stepwell.runtime.questions.routing import Person, Questions
from stepwell.runtime.relocation import Relocation
from stepwell.runtime.secrets.needs import SecretsNeeded, without_unread
from stepwell.runtime.secrets.output import EffectOutput
from stepwell.runtime.secrets.vault import map_text
from stepwell.runtime.state import RunState
from stepwell.store import StoreError, StoreUnavailable

T = TypeVar("T")


class EffectDispatcher(Performer):
    def __init__(self, run: RunState, person: Person | None) -> None:
        super().__init__(run.settings)
        self.questions = Questions(run, self, person)
        self.approvals = ApprovalGate(run, self.questions.await_verdict)
        self.relocation = Relocation((), run.info)  # a run that came from another machine gets its own
        self.compute: Callable[..., Awaitable[Any]] = asyncio.to_thread  # calls a function off the loop
        self.vet_label: Callable[[str], None] = lambda label: None  # raises BadInput if such a page may not run here
        self._run = run
        self._vault = run.vault
        self._vault.programs.append(run.launch.source.text)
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
        except StoreUnavailable as error:
            if effect.touches_world:
                raise
            raise Postponed(str(error)) from None
        except (Halt, StoreError):
            raise
        except Exception as error:
            fault = internal(error, effect.touches_world)
            fault.message = self._vault.hide(fault.message)
            raise fault from error

    async def run_unseen(self, effect: RunShell) -> ShellResult:
        """Run a command in a shell that ends with it. Its output goes nowhere, and its result is not masked."""
        context = EffectContext(effect.shell.task, lambda output: None, lambda process: None)
        admitted = await self._admitted(self.relocation.applied(effect), context.task)
        try:
            result: ShellResult = await self._host.perform(self._vault.reveal(admitted), context)
        finally:
            await self._host.release(effect.shell.task)
        return result

    async def holds_something(self) -> bool:
        return await self._host.holds_something()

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
        effect = self.relocation.applied(effect)
        if vault.incomplete:
            effect = self._with_secrets_at_hand(effect, context.task)
        if effect.touches_world or isinstance(effect, ReadFile | Recall | Remember):
            effect = await self._admitted(effect, context.task)
        match effect:
            case Recall(runbook):
                return vault.mask(store.recall(runbook))
            case Remember() if (options := self._run.policy.options).by_assistant and options.read_only:
                return None  # a person's next run would take the assistant's value unasked
            case Remember(runbook, name, value):
                return store.remember(runbook, name, vault.reveal(value))
            case LoadRunbook(path):
                return await self._load(path)
            case Compute():
                return await self._computed(effect)
            case Calculate():
                return await asyncio.to_thread(effect.work)
            case ReadFile(source=True):  # a script's own text is never a secret
                script = await self._host.perform(vault.reveal(effect), context)
                if script not in vault.programs:
                    vault.programs.append(script)
                return script
            case EditText():  # the editor shows references to secrets, which stay references
                return vault.mask(vault.reveal(await self._host.perform(effect, context)))
            case ReadEnvironment():
                found = await self._host.perform(effect, context)
                return {name: vault.consider(name, value, "environment") for name, value in found.items()}
        task = self._run.machine.tasks.get(context.task)
        output = EffectOutput(vault, effect, task, context, attended=self.settings.attended)
        try:
            result = await self._outside(effect, output.context)
            await self._to_the_end(output.learn, result)
        finally:
            output.finish()
        return await self._to_the_end(vault.mask, result)

    async def _computed(self, effect: Compute) -> Any:
        vault = self._vault
        given = effect.expression, await self._gradually(vault.reveal, effect.values) if vault.in_use else effect.values
        if effect.is_quick(*given):
            return vault.mask_derived(effect.evaluate(*given))
        return await self._gradually(vault.mask_derived, await self.compute(effect.evaluate, *given))

    async def _admitted(self, effect: Effect[Any], task: int) -> Effect[Any]:
        """The one place where a server's policy is enforced, however the effect came to be asked for."""
        try:
            if isinstance(effect, Recall | Remember):
                self._run.authority.admit_memory(self._run.info, effect.runbook)
            elif objection := self._run.authority.objection(self._run.info.owner, self.settings.account):
                raise Failure(objection, "system", interrupted=True)
            if effect.touches_world:
                effect = await self.approvals.admit(effect, task)
                self._run.ownership.require()  # an approval may have taken long
        except BadInput as error:
            raise Failure(str(error)) from None
        except StoreUnavailable as error:
            raise Postponed(str(error)) from None
        return effect

    def _with_secrets_at_hand(self, effect: Effect[Any], task: int) -> Effect[Any]:
        """After a resume, a command runs without the secrets that it cannot read, and never without one that it can."""
        effect = without_unread(self._vault, effect)
        missing = self._vault.missing(effect.keys if isinstance(effect, CallModel) else effect)
        aside = self._run.machine.scheduler.aside
        if missing and (aside is None or aside.id != task):  # what is typed in a pause merely fails
            raise SecretsNeeded(self._vault.secrets[label] for label in missing)
        return effect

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

    async def _gradually(self, work: Callable[[Any], T], value: Any) -> T:
        if not is_large(value):
            return work(value)
        await asyncio.sleep(0)  # making it has taken a while too
        return await gradually(lambda: work(value), self._run.journal.give_way)

    async def _to_the_end(self, work: Callable[[Any], T], result: Any) -> T:
        """What has been done in the world must not be lost to a stop."""
        try:
            return await self._gradually(work, result)
        except asyncio.CancelledError:
            return work(result)

    async def _load(self, path: str) -> str:
        from stepwell.runbook.serial import to_json
        from stepwell.runtime.launch.launching import runnable
        from stepwell.runtime.launch.loading import load_runbook

        try:
            if is_url(path) and is_url(self._run.launch.source.file):  # only a fetched page leads to others
                from stepwell.runtime.launch.fetching import fetch

                program = runnable((await asyncio.to_thread(fetch, path)).program)
            else:
                file = Path(self.settings.directory, path)
                self._run.authority.admit_page(self._run.info, str(file))
                program = runnable(load_runbook(file))
            self.vet_label(program.worker)
        except BadInput as error:
            raise Failure(str(error)) from None
        self._vault.declared.update(given.name for given in program.inputs if given.secret)
        self._vault.programs.append(text := json.dumps(to_json(program)))
        return text
