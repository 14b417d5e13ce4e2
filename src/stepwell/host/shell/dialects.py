"""What differs between talking to bash and talking to a plain POSIX sh."""

import re
from functools import cache
from pathlib import Path
from typing import ClassVar, Literal

from stepwell.engine.effects.shell import ShellState, ShellVariable
from stepwell.gradual import breathe, paced, stretches
from stepwell.host.shell.snapshots import OWN_VARIABLE, BashSnapshots, PosixSnapshots, Snapshots
from stepwell.shellsyntax import literals

#: An opener passes the link on to another shell; in a closer, `exit` really ends this one.
Role = Literal["step", "opener", "closer"]

UNDO = {"function": "unset -f", "alias": "unalias", "option": "set +o", "shopt": "shopt -u"}


@cache
def script(name: str) -> str:
    """One of this package's shell scripts, less what a shell would only have to read byte by byte."""
    return re.sub(r"(?m)^ *(#.*\n)?", "", (Path(__file__).parent / name).read_text())


class Dialect:
    prelude: ClassVar[str]
    snapshots: ClassVar[type[Snapshots]]
    #: Descriptors, as the prelude assigns them.
    input: ClassVar[int]
    nothing: ClassVar[int]
    output: ClassVar[int]
    reports: ClassVar[int]
    #: Asks for the report again, where an interrupt makes the shell forget it.
    reminder: ClassVar[str] = ""

    def quote(self, text: str) -> str:
        """As one word on one line."""
        raise NotImplementedError

    def greeting(self, mark: str, reports: int, more: str) -> str:
        prelude = self.quote_script(script(self.prelude))
        return f"__sw_mark='{mark}' __sw_reports={reports} __sw_more={self.quote_script(more)}; eval {prelude}"

    def quote_script(self, text: str) -> str:
        """As one word, for a shell that has no prelude yet."""
        return self.quote(text)

    def line(self, runner: str, text: str, redirections: str, role: Role) -> str:
        """What runs `text` as one command and then reports."""
        raise NotImplementedError

    def assignment(self, name: str, variable: ShellVariable | None) -> str:
        raise NotImplementedError

    def opening(self, opener: str) -> str:
        """Gives the link to the opener's last command alone: a `$(...)` in it must not read our lines."""
        return f"\\__sw_pause; {{ {opener} <&{self.input}; }} >&{self.output} 2>&{self.reports}"

    def restoration(self, state: ShellState) -> str:
        """Brings a fresh shell to this state, but for its directory. A part that fails does not stop the rest."""
        commands = [self.assignment(*item) for item in state.variables.items() if is_ours_to_set(item[0])]
        # Functions are parsed before aliases could change them, and options come last since they change everything.
        for kind in ("function", "directory", "umask", "alias", "shopt", "option"):
            for key, text in state.definitions.items():
                if key.partition(" ")[0] == kind:
                    commands.append(self._definition(kind, key.partition(" ")[2], text))
        return "\n".join(f"{command} || :" for command in commands)

    def _definition(self, kind: str, name: str, text: str | None) -> str:
        if text is None:
            text = f"{UNDO[kind]} {literals.quote(name)}" if kind in UNDO else ":"
        return f"\\command eval {literals.quote(text)}"


class Bash(Dialect):
    prelude = "prelude.bash"
    snapshots = BashSnapshots
    input, nothing, output, reports = 234, 235, 233, 231

    def quote(self, text: str) -> str:
        quoted = "".join(["$'", *map(literals.escape_in_ascii, stretches(text)), "'"])
        breathe()
        return quoted

    def line(self, runner: str, text: str, redirections: str, role: Role) -> str:
        hidden = "" if role == "opener" else "231>&- 232>&- 233>&- 234<&- 235>&-"
        return f"\\__sw_begin {self.quote(text)} {role}; {runner} {redirections} 2>&232 {hidden}; \\__sw_end"

    def assignment(self, name: str, variable: ShellVariable | None) -> str:
        # Unset first, or the old attributes would apply: an integer's value is evaluated as code.
        unset = f"{{ [[ ${{BASH_VERSINFO}} == 3 ]] || \\builtin unset -n {name}; \\builtin unset -v {name}; }}"
        if variable is None:
            return unset
        value, flags = variable
        if isinstance(value, list):
            text = f"({' '.join(map(self.quote, paced(value)))})"
        elif isinstance(value, dict):
            text = f"({' '.join(f'[{self.quote(key)}]={self.quote(item)}' for key, item in paced(value.items()))})"
        else:
            text = self.quote(value)
        return f"{unset} && declare -{flags or '-'} {name}={text}"

    def _definition(self, kind: str, name: str, text: str | None) -> str:
        command = super()._definition(kind, name, text)
        # A function may have been defined while extglob was on.
        return f"{{ shopt -s extglob; {command}; shopt -u extglob; }}" if kind == "function" else command


class Posix(Dialect):
    prelude = "prelude.sh"
    snapshots = PosixSnapshots
    input, nothing, output, reports = 3, 5, 6, 7
    reminder = "\\__sw_end 130"

    def quote(self, text: str) -> str:
        return "".join(literals.quote(each).replace("\n", "'\"$__sw_newline\"'") for each in stretches(text)) or "''"

    def quote_script(self, text: str) -> str:
        return literals.quote(text)

    def line(self, runner: str, text: str, redirections: str, role: Role) -> str:
        body = f'{{ {{ \\__sw_resume && :; }} 2>&-\n{text}\n\n}}; {{ \\__sw_note end "$?"; }} 2>&-'
        hidden = "" if role == "opener" else "3<&- 4>&- 5>&- 6>&- 7>&-"
        return f"\\__sw_begin {self.quote(body)} {role}; {runner} {redirections} 2>&4 {hidden}; \\__sw_end"

    def assignment(self, name: str, variable: ShellVariable | None) -> str:
        commands = [f"\\command unset -v {name}"]
        if variable is not None and isinstance(variable.value, str):
            commands.append(f"{name}={literals.quote(variable.value)}")
            commands += [
                f"{word} {name}" for flag, word in (("x", "export"), ("r", "readonly")) if flag in variable.flags
            ]
        return " && ".join(commands)


def is_ours_to_set(name: str) -> bool:
    return name.isascii() and name.isidentifier() and not OWN_VARIABLE.fullmatch(name)
