"""The steps that are sentences."""

from typing import Any

from stepwell.engine.effects.people import AskText, Consent, Doubt
from stepwell.engine.effects.system import Remember
from stepwell.engine.entries import Entry, Work
from stepwell.engine.frames import Variable, as_text
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure, Return, Stop
from stepwell.engine.text import SECRET_MARK
from stepwell.runbook import program
from stepwell.runbook.execution.asking import agreed, insist
from stepwell.runbook.execution.book import Scope
from stepwell.runbook.execution.control import choices, flow
from stepwell.runbook.execution.steps.base import StepEntry
from stepwell.runbook.execution.values import inputs, variables


class ManualEntry(StepEntry[program.ManualStep]):
    def permission(self, services: Services) -> Work[None]:
        if all(doubt.kind != "guard" for doubt in self.step.doubts):
            yield from super().permission(services)
        elif not agreed((yield from Consent(self.place, doubts=self.step.doubts))):
            raise Failure("this check could not be read, and was not confirmed")

    def doubts(self) -> tuple[Doubt, ...]:
        return (Doubt("manual", "This step is yours to do."),)

    def perform(self, services: Services) -> None:
        pass


class ChoiceEntry(StepEntry[program.ChoiceStep]):
    def perform(self, services: Services) -> Work[None]:
        picked, _ = yield from choices.choose(services, self.scope, self.step, self.step.options)
        for option in reversed(picked):
            services.stack.push(*flow.option_entries(self.scope, option))
            if len(picked) > 1:
                title = self.scope.heading._replace(prose=f"**{option.title}**", prose_line=option.line)
                services.stack.push(flow.Prose(title))


class SetEntry(StepEntry[program.SetStep]):
    def perform(self, services: Services) -> Work[None]:
        self.supply(services, (yield from self.evaluate(services, self.step.expression)))

    def supply(self, services: Services, result: Any) -> None:
        name = self.step.name
        if self.step.append:
            earlier = variables.lookup(services, name) or Variable([])
            if not isinstance(earlier.value, list):
                raise Failure(f"cannot add to {name}: it is not a list", "variable")
            services.variables.append(name, earlier, result)
            variables.found(services, (name,))
        else:
            variables.save(services, name, result)


class RememberEntry(StepEntry[program.RememberStep]):
    def perform(self, services: Services) -> Work[None]:
        name = self.step.name
        yield from inputs.require(services, self.scope.book, self.place, [name])
        if (variable := variables.lookup(services, name)) is None:
            raise Failure(f"cannot remember {name}: it is not set", "variable")
        if SECRET_MARK in variable.text:
            services.output.remark(f"{name} holds a secret, and is not remembered.", "warning")
            return
        yield from Remember(self.scope.book.path, name, variable.value)
        services.variables.memory[name] = variable


class IfEntry(StepEntry[program.IfStep]):
    def permission(self, services: Services) -> Work[None]:
        if self.step.expression:
            yield from super().permission(services)

    def perform(self, services: Services) -> Work[None]:
        if self.step.expression:
            holds = yield from self.test(services, self.step.expression)
        else:
            holds = agreed((yield from Consent(self.place, doubts=self.step.doubts)))
        services.output.remark("Yes." if holds else "No.")
        self._branch(services, holds)

    def supply(self, services: Services, result: str) -> None:
        self._branch(services, result.strip().lower() in ("y", "yes", "true", "1"))

    def _branch(self, services: Services, holds: bool) -> None:
        if block := self.step.body if holds else self.step.otherwise:
            services.stack.push(flow.Steps(self.scope, block))


class ForEachEntry(StepEntry[program.ForEachStep]):
    def perform(self, services: Services) -> Work[None]:
        items = yield from self.evaluate(services, self.step.expression)
        if not isinstance(items, list | dict):
            hint = f": write lines({self.step.expression}) or words(...)" if isinstance(items, str) else ""
            raise Failure(f"`{self.step.expression}` is not a list{hint}", "variable")
        services.stack.push(Rounds(self.scope, self.step, list(items), 0))

    def supply(self, services: Services, result: str) -> None:
        services.stack.push(Rounds(self.scope, self.step, result.split(), 0))


class Rounds(Entry):
    """What is left of a loop."""

    def __init__(self, scope: Scope, step: program.ForEachStep, items: list[Any], done: int) -> None:
        self.scope = scope
        self.step = step
        self.items = items
        self.done = done

    def run(self, services: Services) -> None:
        if self.done < len(self.items):
            variables.save(services, self.step.name, item := self.items[self.done])
            services.output.remark(f"{self.step.name} = {as_text(item)[:200]} ({self.done + 1} of {len(self.items)})")
            rest = Rounds(self.scope, self.step, self.items, self.done + 1)
            services.stack.push(flow.Steps(self.scope, self.step.body), rest)

    def describe(self) -> dict[str, Any]:
        address = self.scope.address(self.step)
        return {"step": address, "variable": self.step.name, "round": self.done, "of": len(self.items)}


class CallEntry(StepEntry[program.CallStep]):
    def perform(self, services: Services) -> Work[None]:
        step, book = self.step, self.scope.book
        arguments = {}
        for name, expression in step.arguments:
            arguments[name] = Variable((yield from self.argument(services, expression)), True, services.now)
        if step.file:
            book = yield from book.library.load(services, book.beside(step.file))
            yield from inputs.take_declared(services, book)
        callee = book.scopes.get(step.procedure) or book.locate(step.procedure)[0]
        flow.call(callee, services, arguments, self.result_name)

    def argument(self, services: Services, expression: str) -> Work[Any]:
        return self.evaluate(services, expression)

    @property
    def result_name(self) -> str:
        return self.step.save


class EndEntry(StepEntry[program.EndStep]):
    def perform(self, services: Services) -> Work[None]:
        step = self.step
        if step.how == "fail":
            raise Failure((yield from self.fill(services, step.message)) or "the runbook says to fail here")
        if step.how == "stop":
            raise Stop
        raise Return((yield from self.evaluate(services, step.expression)) if step.expression else None)


class AlwaysEntry(Entry):
    """One that is nested in a condition or a loop counts from when it is reached."""

    def __init__(self, scope: Scope, step: program.AlwaysStep) -> None:
        self.scope = scope
        self.step = step

    def run(self, services: Services) -> None:
        services.output.show(self.scope.passage(self.step))
        depth = next((n for n, entry in enumerate(services.stack) if isinstance(entry, flow.Body)), None)
        height = 0 if depth is None else len(services.stack) - depth - 1
        services.stack.tuck(height, flow.Cleanup(self.scope, self.step))


class ExpectEntry(StepEntry[program.ExpectStep]):
    def perform(self, services: Services) -> Work[None]:
        from stepwell.runbook.expressions import difference, shown, sides

        expression = self.step.expression
        if not (yield from self.test(services, expression)):
            known = yield from variables.gather(services, variables.mentioned(expression))
            facts = ", ".join(f"{name} is {shown(value)}" for name, value in known.items())
            compared = []
            for side in (labels := sides(expression)):
                compared.append((yield from variables.evaluate(services, side)))
            raise Failure(
                f"expected `{expression}`" + (f", but {facts}" if facts else "") + difference(labels, compared)
            )


class TalkEntry(StepEntry[program.TalkStep]):
    def perform(self, services: Services) -> Work[None]:
        message = yield from self.fill(services, self.step.message)
        if self.step.action == "say":
            services.output.print(f"{message}\n")
        else:
            self.supply(services, insist((yield from AskText(self.place, message, self.step.save))).text)
