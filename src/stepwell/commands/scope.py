"""The variables as a line sees them. Values come and go with their data sealed."""

import re
from datetime import datetime, timedelta, timezone
from types import MappingProxyType
from typing import NamedTuple

from stepwell.commands.chat_state import Chats
from stepwell.commands.sealing import as_source, has_data, plain, seal, split
from stepwell.engine.effects.system import DescribeHost, Now
from stepwell.engine.entries import Work
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure

SETTINGS = frozenset(
    {"_echo_command", "_default_command", "_max_stack_depth", "_session_autosave", "_stream", "_style", "_editor"}
    | {"_reply_way", "_render_markdown", "_completion_mode", "_prompt_lines_count"}
    | {f"_prompt_line{number}" for number in range(1, 6)}
)
DEFAULTS = MappingProxyType(
    {"_default_command": "echo", "_max_stack_depth": "1000", "_style": "", "#test_mode": "false"}
)
FACTS = ("@pwd", "@home", "@user", "@os")
COMPUTED = (*FACTS, "@date", "@time", "@status", "@error", "@last_status", "@last_error", "@last_output")
# Each change to a frame's variables is journaled. These change at almost every line, so the task keeps them instead.
FLEETING = frozenset({"#if_result", "#if_not_result", "#while_result", "@last_output"})
FALSE = frozenset({"", "false", "0", "no", "off", "disabled"})
MESSAGE_INDEX = re.compile(r"\.?[0-9]{1,9}")
WHITESPACE = re.compile(r"\s")


class Status(NamedTuple):
    """The errors before and after the latest shift. None is success."""

    current: str | None = None
    last: str | None = None


CLEAR = Status()


class Environment(dict[str, str]):
    r"""What `\set-env` has laid over the run's environment."""


def truthy(text: str) -> bool:
    return plain(text).strip().lower() not in FALSE


def refusal(name: str) -> str | None:
    """Why a script may not write to this variable."""
    if not name:
        return "cannot be empty"
    if WHITESPACE.search(name):
        return "cannot contain whitespace"
    if name[0] in "@#":
        return "cannot start with system prefixes @ or #"
    if name[0] == "_" and name not in SETTINGS:
        return "cannot start with _ unless whitelisted"
    return None


def now() -> Work[datetime]:
    moment = yield from Now()
    return datetime.fromtimestamp(moment.seconds, timezone(timedelta(seconds=moment.utc_offset)))


class Scope:
    __slots__ = ("_locals", "_services", "_variables")

    def __init__(self, services: Services) -> None:
        self._services = services
        self._variables = services.variables
        self._locals = services.task.locals

    def read(self, name: str) -> Work[str]:
        """Any variable, computed ones and chat messages included."""
        if name in COMPUTED:
            return (yield from self._computed(name))
        if MESSAGE_INDEX.fullmatch(name) and (message := self._services.peek(Chats).message(name)) is not None:
            return seal(message.content)
        return self.get(name)

    def get(self, name: str) -> str:
        """A stored variable."""
        if name in FLEETING:
            return str(self._locals.get(name, ""))
        variable = self._variables.get(name)
        if variable is None:
            return DEFAULTS.get(name, "")
        if not variable.data:
            return as_source(variable.text)
        stored, sealed = self._locals.get(f"joined {name}", (None, ""))
        return str(sealed) if stored is variable else seal(variable.text)

    def names(self) -> set[str]:
        return {*self._variables.visible(), *DEFAULTS, *COMPUTED, *(FLEETING & self._locals.keys())}

    def assign(self, name: str, value: str) -> None:
        """A script's own write, which may be refused."""
        if reason := refusal(name):
            raise Failure(f"failed to set variable {name}: variable name {reason}", "variable")
        self.put(name, value)

    def put(self, name: str, value: str) -> None:
        if name in FLEETING:
            self._locals[name] = value
        elif not has_data(value):
            self._variables.set(name, value)
        else:
            # Other languages see a value that joins source and data as all data. Only we know which part is which.
            parts = split(value)
            self._variables.set(name, "".join(parts), data=True)
            if any(parts[::2]):
                self._locals[f"joined {name}"] = self._variables.get(name), value

    def put_data(self, name: str, value: str) -> None:
        self._variables.set(name, value, data=True)

    def describe(self, prefix: str, **facts: object) -> None:
        """Leave metadata behind, each fact in the variable that has its name after the prefix."""
        for name, value in facts.items():
            self.put_data(prefix + name, str(value))

    @property
    def tracing(self) -> bool:
        setting = self._variables.get("_echo_command")
        return setting is not None and setting.text.strip().lower() in ("true", "1", "yes")

    @property
    def status(self) -> Status:
        status: Status = self._locals.get("status", CLEAR)
        return status

    def shift(self) -> None:
        if (status := self.status) != CLEAR:
            self._locals["status"] = Status(None, status.current)

    def set_error(self, error: str | None) -> None:
        self._locals["status"] = Status(error, self.status.last)

    def _computed(self, name: str) -> Work[str]:
        if name in FACTS:
            facts = yield from DescribeHost()
            own = self._services.peek(Environment).get
            home, user = own("HOME") or facts.home, own("LOGNAME") or own("USER") or facts.user
            return seal((facts.directory, home, user, facts.system)[FACTS.index(name)])
        if name in ("@date", "@time"):
            return (yield from now()).strftime("%Y-%m-%d" if name == "@date" else "%H:%M:%S")
        if name == "@last_output":
            return seal(self.get(name))
        error = self.status.last if name.startswith("@last_") else self.status.current
        return seal(error or "") if name.endswith("error") else str(int(error is not None))
