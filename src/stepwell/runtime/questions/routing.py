"""Puts the engine's questions to the flags first, and then to whoever is there."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import replace

from stepwell.engine.effects.people import AskWhere, Consent, Doubt, Question, Recover, Reply
from stepwell.engine.inputs import Input, Redirect
from stepwell.engine.notices import Remarked
from stepwell.engine.recovery import Recovery
from stepwell.engine.text import BadInput
from stepwell.host.context import Performer
from stepwell.runtime.driver import Halt
from stepwell.runtime.questions.checking import checked, fields_of
from stepwell.runtime.questions.prompt import Approval, Person, Prompt
from stepwell.runtime.secrets.replies import mask_reply, mask_typed, tag_secret
from stepwell.runtime.state import RunState
from stepwell.store.events import Noted

__all__ = ["Person", "Prompt", "Questions"]


class Questions:
    def __init__(self, run: RunState, performer: Performer, person: Person | None) -> None:
        self.person = person
        self.submit: Callable[[Input, str], None] = lambda event, actor: None  # the driver's, once there is one
        self._run = run
        self._performer = performer
        self._one_at_a_time = asyncio.Lock()
        self._repaired: set[tuple[int, str]] = set()  # --on-error repair gets one try at each command

    async def answer(self, question: Question, task: int) -> Reply:
        question = self._cautioned(tag_secret(self._run.vault, question))
        # No step starts while a person decides about a command that was cut off: it may depend on that one.
        while isinstance(question, Consent) and self._run.interrupting and not self._run.machine.scheduler.aside:
            await asyncio.sleep(0.05)
        reply = self._by_flags(question, task) or await self._by_repair(question, task)
        if reply is None:
            async with self._turn(task):
                # An answer to the one before may have settled this one.
                reply = self._by_flags(question, task) or await self._by_judgement(question, task)
        return mask_reply(self._run.vault, question, reply)

    def _cautioned(self, question: Question) -> Question:
        if (caution := self._run.policy.options.caution) and isinstance(question, Consent) and question.command:
            # Between a file's screening and its consent, the file is read, perhaps through `ssh $host`.
            screening = question.screening and (question.language != "file" or bool(question.fields))
            return replace(question, doubts=(*question.doubts, Doubt("caution", caution)), screening=screening)
        return question

    async def await_verdict(self, question: Approval, task: int) -> Reply | None:
        """No flag answers this. None if nobody is there."""
        async with self._turn(task):
            return await self.person.ask(Prompt(question, task, question.actions)) if self.person else None

    def _turn(self, task: int) -> AbstractAsyncContextManager[None]:
        """Code that is typed while a question is open must not wait for that one's answer."""
        aside = self._run.machine.scheduler.aside
        return nullcontext() if aside and aside.id == task else self._one_at_a_time

    def _by_flags(self, question: Question, task: int) -> Reply | None:
        main, person = self._run.machine.main, self.person
        foreground = (main is not None and task == main.id) or (person is not None and person.sees_all)
        reply = self._run.policy.decide(question, foreground, forms=person is not None and person.fills_forms)
        try:
            return reply and checked(question, reply)
        except BadInput as error:
            raise Halt(f"{question.place.location}: {error}" if question.place else str(error)) from None

    async def _by_repair(self, question: Question, task: int) -> Reply | None:
        if not isinstance(question, Recover) or self._run.policy.options.on_error != "repair":
            return None
        attempt = (task, question.failure.command)
        if attempt in self._repaired or not await self._repairable(question, task):
            return None
        self._repaired.add(attempt)
        return Reply("repair", by="--on-error")

    async def _by_judgement(self, question: Question, task: int) -> Reply:
        """A person's, or with --judge and nobody there, a model's on a condition and on nothing else."""
        run, prompt = self._run, Prompt(question, task, question.actions)
        if isinstance(question, Consent) and run.policy.options.judge and _conditional(question):
            from stepwell.runtime.questions.model_advice import judge

            holds, reason = await judge(run, self._performer, question, task)
            said = "It cannot tell." if holds is None else "Yes." if holds else "No."
            prompt = prompt._replace(advice=f"{said} {reason}")
            if self.person is None:
                run.journal.record(Remarked(task, f"The model says: {prompt.advice}"))
            if self.person is None and holds is not None:
                rest = replace(question, doubts=tuple(doubt for doubt in question.doubts if doubt.kind != "condition"))
                reply = (self._by_flags(rest, task) or run.policy.unattended(rest)) if holds else Reply("skip")
                return reply._replace(by="--judge model", reason=reason)
        return run.policy.unattended(question) if self.person is None else await self._by_person(self.person, prompt)

    async def _by_person(self, person: Person, prompt: Prompt) -> Reply:
        run, question = self._run, prompt.question
        if isinstance(question, Recover):
            from stepwell.runtime.questions.model_advice import explain, has_model

            more = ("repair",) * await self._repairable(question, prompt.task) + ("explain",) * has_model(run)
            prompt = prompt._replace(actions=(*prompt.actions, *more), output=run.recent.last_output(prompt.task))
            while (reply := await self._ask(person, prompt)).action == "explain":
                text, command = await explain(run, self._performer, question, prompt.task)
                prompt = prompt._replace(advice=text, suggestion=command if question.editable is not None else "")
        else:
            reply = await self._ask(person, prompt)
        reply = reply._replace(by=reply.by or run.actor, reason=prompt.advice)
        run.policy.learn(question, reply)
        return reply

    async def _ask(self, person: Person, prompt: Prompt) -> Reply:
        """Until a reply settles the question. A detour withdraws it, and the engine then asks it anew."""
        prompt = self._furnished(prompt)
        while True:
            reply = await person.ask(prompt)
            try:
                if reply.action not in (*prompt.actions, *prompt.detours):
                    raise BadInput(f"{reply.action!r} is not one of the choices: {', '.join(prompt.actions)}")
                if reply.action not in prompt.detours:
                    return checked(prompt.question, reply, prompt.picks)
                await self._detour(prompt, reply)
                prompt = prompt._replace(error="")
            except BadInput as error:
                prompt = prompt._replace(error=str(error))

    def _furnished(self, prompt: Prompt) -> Prompt:
        run = self._run
        if run.launch.program is None:  # and so the runbook's modules need not be loaded
            return prompt
        from stepwell.runtime.questions import detours, picking

        question, fields = prompt.question, fields_of(prompt.question)
        picks = picking.likeliest(run.recent.outputs_above(prompt.task), fields)
        if isinstance(form := question.step if isinstance(question, AskWhere) else question, Consent):
            by_flags = self._by_flags(replace(form, screening=False), prompt.task)
            prompt = prompt._replace(needs_consent=by_flags is None)
        return detours.offered(run, prompt._replace(fields=fields, picks=picks))

    async def _detour(self, prompt: Prompt, reply: Reply) -> None:
        from stepwell.runtime.questions import detours

        run, actor = self._run, reply.by or self._run.actor
        run.vault.learn_assignments(reply.text)
        if reply.action == "note":
            run.journal.record(Noted.checked(mask_typed(run.vault, "", reply.text)), actor)
            run.journal.secure()
            return
        source = detours.source_for(run, prompt, reply)  # it checks a new value, which must not be masked yet
        name = str(source.options.get("text", "")).strip("<>")
        masked = {
            key: each and mask_typed(run.vault, name * (key == "value"), each) for key, each in source.options.items()
        }
        self.submit(Redirect(prompt.task, replace(source, options=masked)), actor)
        await asyncio.Future()  # the engine has just cancelled this request

    async def _repairable(self, question: Recover, task: int) -> bool:
        failure, entry = question.failure, self._run.machine.tasks[task].entry
        if failure.kind != "tool" or not failure.command or failure.may_have_run:
            return False
        if isinstance(entry, Recovery) and not entry.failed.repairable:
            return False
        from stepwell.runtime.repairing import can_repair

        return await can_repair(self._run.machine.tasks[task].shell, self._run.settings)


def _conditional(question: Consent) -> bool:
    return any(doubt.kind == "condition" for doubt in question.doubts)
