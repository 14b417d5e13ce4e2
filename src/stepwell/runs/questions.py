"""Puts the engine's questions to the flags first, and then to whoever is there."""

import asyncio
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, Protocol

from stepwell.engine.effects.people import AskText, Question, Recover, Reply

if TYPE_CHECKING:
    from stepwell.runs.run import Run


class Prompt(NamedTuple):
    """A question, with what a person needs to answer it."""

    question: Question
    task: int
    actions: tuple[str, ...]
    output: str = ""  # the end of a failed command's
    advice: str = ""  # a model's
    suggestion: str = ""  # a command that the model proposes, as the text to edit


class Person(Protocol):
    #: Whether a background task's failure is put to them too, and not only to whoever waits for that task.
    sees_all: bool

    async def ask(self, prompt: Prompt) -> Reply: ...


class Questions:
    def __init__(self, run: "Run", person: Person | None) -> None:
        self.person = person
        self._run = run
        self._one_at_a_time = asyncio.Lock()

    async def answer(self, question: Question, task: int) -> Reply:
        run = self._run
        if isinstance(question, AskText) and question.kind != "line":
            if question.secret:
                run.vault.declared.add(question.name)
            question = replace(question, secret=run.vault.is_secret(question.name))
        reply = self._by_flags(question, task)
        if reply is None and self.person is None:
            reply = run.policy.unattended(question)
        elif reply is None:
            async with self._one_at_a_time:  # an answer to the one before may have settled this one
                reply = self._by_flags(question, task) or await self._by_person(question, task)
        return reply._replace(text=self._masked(question, reply.text))

    def _by_flags(self, question: Question, task: int) -> Reply | None:
        main = self._run.machine.main
        return self._run.policy.decide(
            question, main is not None and (task == main.id or bool(self.person and self.person.sees_all))
        )

    async def _by_person(self, question: Question, task: int) -> Reply:
        assert self.person is not None
        output = self._run.recent.last_output(task) if isinstance(question, Recover) else ""
        reply = await self.person.ask(Prompt(question, task, question.actions, output))
        reply = reply._replace(by=reply.by or self._run.actor)
        self._run.policy.learn(question, reply)
        return reply

    def _masked(self, question: Question, text: str) -> str:
        vault = self._run.vault
        if isinstance(question, AskText) and question.name and text != question.default:
            return str(vault.consider(question.name, text, "input"))
        return str(vault.mask(vault.reveal(text)))  # a default or an edited command may hold references already
