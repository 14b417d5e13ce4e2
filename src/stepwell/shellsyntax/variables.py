"""Variables that matter beyond their text: those that change what later programs do, and those read as code."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from stepwell.shellsyntax.syntax import DECLARERS
from stepwell.shellsyntax.words import Assignment, Line, Word

CONTEXT_VARIABLES = ("KUBECONFIG", "AWS_PROFILE", "AWS_REGION", "DOCKER_HOST", "CLOUDSDK_", "VAULT_ADDR", "PGHOST")
# With one of these set, a harmless command can be made to run another program, or to take other options.
HIJACKING = re.compile(
    r"PATH|CDPATH|HOME|SHELL|ENV|IFS|GLOBIGNORE|EXECIGNORE|PS[0-4]|PROMPT_COMMAND|SHELLOPTS|BASHOPTS|BASH_\w+|ZDOTDIR"
    r"|LD_\w+|DYLD_\w+|GCONV_PATH|XDG_CONFIG_\w+|OPENSSL_(CONF|ENGINES|MODULES)|POSIXLY_CORRECT"
    r"|\w*(PAGER|EDITOR|ASKPASS|EXTERNAL_DIFF|BROWSER)|VISUAL|LESS\w*|MANOPT"
    r"|GIT_(SSH\w*|EXEC_PATH|CONFIG\w*|PROXY_COMMAND|DIR|TRACE\w*|ALLOW_PROTOCOL)"
    r"|PYTHON(PATH|HOME|STARTUP)|PERL5?(LIB|OPT)|RUBY(LIB|OPT)|NODE_(OPTIONS|PATH)|\w*JAVA_(TOOL_)?OPTIONS|BUNDLE_GEMFILE"
    r"|(TAR|GREP)_OPTIONS|GZIP|XZ_OPT|UNZIP|CURL_HOME|WGETRC|PSQLRC|RIPGREP_CONFIG_PATH|AWK(LIB)?PATH|TF_CLI_ARGS\w*"
    r"|PDSH_(SSH_ARGS\w*|RCMD_TYPE)|CEPH_ARGS|KUBERC|HELM_PLUGINS|DOCKER_CONFIG"
)
# A configuration can name a program to run. One that the line itself makes up is no file that the person has set up.
MADE_UP_FILE = re.compile(r"<\(|/dev/(stdin|fd/)|/proc/self/fd/")
CONFIG_VARIABLES = ("KUBECONFIG", "AWS_CONFIG_FILE")
NAMING_BUILTINS = DECLARERS | {"unset", "read", "let", "printf", "test", "[", "mapfile", "readarray", "getopts"}


def hijacks(name: str, value: str | None, lasts: bool = True) -> bool:
    """Whether setting it can change what a command does. `value` is its source text, if that is known."""
    if name in CONFIG_VARIABLES:
        return bool(value and MADE_UP_FILE.search(value))
    if not HIJACKING.fullmatch(name):
        return False
    if name == "IFS":
        return lasts  # before `read`, it only splits that line
    plain = None if value is None else value.strip("'\"")
    if name == "ENV":  # to sh it is a file, but to most people it is "staging" or "production"
        return plain is None or bool(re.search(r"[/.$`]", plain))
    if name.startswith("PS") and name != "PSQLRC":  # a prompt, in which a substitution would run
        return plain is None or bool(re.search(r"\$\S|`", plain))
    return not (name.endswith("PAGER") and plain in ("", "cat"))


def line_hijacks(line: Line) -> bool:
    assigned = {name for name, _ in line.assignments}
    return any(hijacks(name, value and value.text, name in line.bound) for name, value in line.assignments) or any(
        hijacks(name, None) for name in line.bound - assigned
    )


def makes_up_configuration(program: str, words: Sequence[Word]) -> bool:
    options = "--(kube)?config" + "|-\\w*F" * (program in ("ssh", "autossh"))
    return bool(re.search(rf"(?:^| )({options})[= ]?({MADE_UP_FILE.pattern})", " ".join(word.text for word in words)))


def names_unsurely(program: str, words: Sequence[Word]) -> bool:
    """Whether a builtin may set a variable other than those written, or run what is in a subscript."""
    if program not in NAMING_BUILTINS:
        return False
    if any(re.match(r"\w+\[.*(\$\(|`)", word.text) and not word.expands for word in words):
        return True
    if program in DECLARERS:
        return any(word.expands or re.match(r"-\w*n", word.text) for word in words)
    if program == "printf" and words and words[0].text.startswith("-v"):
        return words[0].text != "-v" or any(word.expands for word in words[1:2])
    last = words[-1:] if program in ("unset", "read", "mapfile", "readarray") else ()
    return any(word.expands and " " not in word.text for word in last)  # with a space, it is a prompt


class ValueFlow:
    """Follows values from variable to variable, to tell which of them a shell will read as code.

    Order is left aside, since loops and functions make it unknowable: a value counts wherever it is set.
    """

    def __init__(self) -> None:
        self.evaluated: set[str] = set()
        self._sources: dict[str, set[str]] = defaultdict(set)

    def add(self, line: Line, evaluated: Iterable[str]) -> None:
        """`evaluated` are the variables that this line hands to `eval`, `sh -c`, `ssh` and their like."""
        waiting = list(evaluated)
        for name, value in line.assignments:
            sources = value.variables if value else line.expanded
            self._sources[name].update(sources)
            waiting += sources if name in self.evaluated else ()
        while waiting:
            if (name := waiting.pop()) not in self.evaluated:
                self.evaluated.add(name)
                waiting += self._sources.get(name, ())

    def stretches(self, line: Line) -> list[tuple[int, int]]:
        """The parts of the line that go into a variable which is read as code."""
        return [_stretch(each, line) for each in line.assignments if each.name in self.evaluated]


def _stretch(assignment: Assignment, line: Line) -> tuple[int, int]:
    return (assignment.value.start, assignment.value.end) if assignment.value else (line.start, line.end)
