"""The output of one effect. That of a command which may be making a secret is held back until the value is known."""

import asyncio
import re
from typing import Any

from stepwell.engine.effects import Effect
from stepwell.engine.effects.shell import RunShell, ShellResult
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.effects.system import ProcessResult, ReadFile, RunProcess
from stepwell.engine.tasks import Task
from stepwell.host.context import EffectContext, Sink, discard
from stepwell.runtime.secrets.fields import LONGEST
from stepwell.runtime.secrets.names import is_distinctive, is_placeholder, is_vague, kind_of, looks_random
from stepwell.runtime.secrets.shapes import COLOUR
from stepwell.runtime.secrets.stream import MaskedStream
from stepwell.runtime.secrets.vault import Vault, reference
from stepwell.store.events import SecretUsed

LONGEST_HELD = 17 * 2**20  # a little more than can be saved
PROMPT_PATIENCE = 0.5  # seconds of quiet after which held output that asks for something is shown
PROMPT = re.compile(r"[:?>\])]\s*$|https?://|\b(?:press|enter|type|paste)\b", re.IGNORECASE)
LONE_WORD = re.compile(r"[\w+/=.~!@#$%^&*-]*")
READABLE = re.compile(
    r"https?://.*|[A-Z\d]{4}-[A-Z\d]{4,5}|[\w.-]+@[\w-]+\.[\w.-]+|[\d:.TZ+-]+"
)  # what a sign-in shows
# Not `$TOKEN`, `--token`, `TOKEN=` or `Token:`, which a command uses and does not fetch.
MENTION = re.compile(r"(?<![\w$-])(?<!\$\{)(?<!\$\{#)\w[\w-]*+(?![=:])")
PRINTS_HASH = re.compile(r"\b(?:git (?!credential)|sha\d+sum|md5sum)")
# Scripts have no word for "save as". These are how they do it, in the next line or in the same.
SAVED_NEXT = re.compile(r"\\set(?:-env)?(?:\[(?:.*,)?\s*| +)([\w.-]+)[= ]\s*[\"']?\$\{_output\}")
SAVED_HERE = re.compile(r"(\w+)(?:\s*,\s*\??\w+)?\s*\}?\s*=(?!=)[^=]*\bexec\s*\(")


class EffectOutput:
    """Masks what an effect prints, and learns the secrets in its result before any of them is shown."""

    def __init__(
        self, vault: Vault, effect: Effect[Any], task: Task | None, context: EffectContext, attended: bool
    ) -> None:
        self._vault = vault
        self._effect = effect
        self._stream = _masked(vault, context.write)
        self._drawn, self._kept = _masked(vault, context.draw), _masked(vault, context.keep)
        self._name = next(filter(vault.is_secret, _assigned(effect, task)), "")  # of the secret that it makes
        self._hint = "" if self._name else _mentioned(effect)  # what it may be fetching: `gh auth token`
        self._saved = bool(self._name) and getattr(effect, "capture", False)
        self._may_prompt = attended and not self._saved
        self._holding = isinstance(effect, RunShell) and bool(self._name or self._hint)
        self._held = bytearray()
        self._known = False  # whether the value that it made is
        self._timer: asyncio.TimerHandle | None = None
        self._given = context

    @property
    def context(self) -> EffectContext:
        """For the performer. What a command shows while it makes a secret is held back, interactive or not."""
        if self._name:  # if this were kept, each effect would leave a cycle for the collector
            return self._given._replace(write=self.write, draw=self.write, echo=self.write, keep=discard)
        return self._given._replace(write=self.write, draw=self._draw, echo=self._echo, keep=self._kept.feed)

    def _draw(self, chunk: bytes) -> None:
        if self._holding:
            self._holding, self._hint = False, ""
            self._release()
        self._drawn.feed(chunk)

    def _echo(self, chunk: bytes) -> None:
        """Each key must show as it is typed, though it could begin a secret. What is kept is masked."""
        self._drawn.flush()
        self._given.echo(chunk)

    def write(self, chunk: bytes) -> None:
        if not self._holding:
            self._stream.feed(chunk)
            return
        self._held += chunk
        if self._hint and not _may_be_token(self._text()):
            self._holding, self._hint = False, ""
            self._release()
        elif len(self._held) > LONGEST_HELD and self._saved:
            self._held[:] = f"{reference(f'{self._name}.long')}\n".encode()
            self._holding = False
            self._release()
            self._stream = MaskedStream(self._vault, lambda text: None)
        elif len(self._held) > LONGEST_HELD:
            self._release()
        elif self._may_prompt and self._name:
            self._stop_timer()
            self._timer = asyncio.get_running_loop().call_later(PROMPT_PATIENCE, self._show_prompt)

    def learn(self, result: Any) -> None:
        effect = self._effect
        if isinstance(effect, RunShell):
            self._learn_from_shell(effect, result)
        elif isinstance(effect, ReadFile) and effect.assigns:
            self._vault.learn(effect.assigns, result.removesuffix("\n"), "step")
        elif isinstance(result, ProcessResult) and self._name:
            self._learn_saved(self._name, result.stdout, None)
        elif isinstance(result, ProcessResult) and self._hint:
            self._learn_lone_word(result.stdout)

    def finish(self) -> None:
        """The effect is over, with or without a result."""
        self._stop_timer()
        if self._held and self._hint:
            self._learn_lone_word(self._text())
        elif self._held and not self._known and self._saved:
            self._learn_saved(self._name, self._text().strip(), None)
        elif self._held and not self._known:
            self._suspect_words(self._text())
        self._holding = False
        self._release()
        for stream in (self._stream, self._drawn, self._kept):
            stream.flush()

    def _learn_from_shell(self, effect: RunShell, result: ShellResult) -> None:
        command, changed = effect.command, result.changes.variables
        if result.output is not None and effect.assigns:  # also if it failed: it may have printed the secret first
            if self._hint and self._held and _is_token(word := result.output.removesuffix("\n")):
                self._vault.add(SecretUsed("", effect.assigns[0], "step", command, True), word)
            self._learn_saved(effect.assigns[0], result.output, command)
        for name, variable in changed.items():
            if variable is not None and not any(str(variable.value) in source for source in command.parts[::2]):
                self._vault.learn(name, variable.value, "step", command)
        self._known = result.output is not None if self._saved else self._name in changed or not result.failed

    def _learn_saved(self, name: str, output: str, command: ShellText | None) -> None:
        value = output.removesuffix("\n")
        if self._vault.learn(name, value, "step", command, command is not None) and len(value) <= LONGEST:
            for line in value.splitlines():  # stderr may come between them, and a later step may print just one
                if _is_token(line):
                    self._vault.add(SecretUsed("", name, "output"), line)

    def _learn_lone_word(self, text: str) -> None:
        if _is_token(text.rstrip()):
            self._vault.add(SecretUsed("", self._hint, "output"), text.strip())

    def _show_prompt(self) -> None:
        """`read -p Password: PASSWORD` must show its prompt. A mere pause shows nothing."""
        text = self._text()
        if PROMPT.search(text.rstrip().rpartition("\n")[2][-500:]):
            self._suspect_words(text)
            self._release()

    def _suspect_words(self, text: str) -> None:
        """The text must be shown though the secret is not known. So whatever could be it is taken for one."""
        for line in text.splitlines():
            words = [word.strip("\"'`.,:;?()[]<>") for word in re.split(r"\s+|=(?=[^=\s])", line.strip())]
            alone = len(words) == 1 and line.strip() == words[0] and len(words[0]) > 3
            for word in words:
                if (alone or is_distinctive(word)) and not (is_placeholder(word) or READABLE.fullmatch(word)):
                    self._vault.add(SecretUsed("", self._name, "step" if alone else "output"), word)

    def _text(self) -> str:
        return COLOUR.sub("", self._held.decode(errors="surrogateescape"))

    def _release(self) -> None:
        held, self._held = self._held, bytearray()
        for start in range(0, len(held), 4 * LONGEST):
            self._stream.feed(bytes(held[start : start + 4 * LONGEST]))

    def _stop_timer(self) -> None:
        if self._timer is not None:
            self._timer.cancel()


def _masked(vault: Vault, write: Sink) -> MaskedStream:
    return MaskedStream(vault, lambda text: write(text.encode(errors="surrogateescape")))


def _assigned(effect: Effect[Any], task: Task | None) -> tuple[str, ...]:
    """The names that get what it prints or sets."""
    if isinstance(effect, RunShell):
        return effect.assigns
    if not isinstance(effect, RunProcess) or task is None:
        return ()
    if task.place is not None and task.place.kind == "moo":
        return (
            tuple(re.findall(r"\w+", found[0].partition("=")[0]))
            if (found := SAVED_HERE.search(task.place.text))
            else ()
        )
    following = next((entry.place for entry in task.stack if entry.place is not None), None)
    return tuple(SAVED_NEXT.findall(following.text)) if following else ()


def _mentioned(effect: Effect[Any]) -> str:
    """The first word of a command that names a kind of secret."""
    texts = (
        effect.arguments
        if isinstance(effect, RunProcess)
        else (effect.command,)
        if isinstance(effect, RunShell)
        else ()
    )
    source = " ".join(text if isinstance(text, str) else " ".join(text.parts[::2]) for text in texts)
    words = () if PRINTS_HASH.search(source) else MENTION.findall(source)
    return str(next((word for word in words if kind_of(word) and not is_vague(word)), ""))


def _is_token(word: str) -> bool:
    return 8 <= len(word) <= LONGEST and bool(LONE_WORD.fullmatch(word)) and looks_random(word)


def _may_be_token(text: str) -> bool:
    """Whether it is one, or could still become one."""
    return _is_token(text.rstrip()) or (len(text) <= LONGEST and text[:1].isalnum() and bool(LONE_WORD.fullmatch(text)))
