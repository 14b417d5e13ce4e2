"""How much harm one program can do, given its arguments. It is advice, and every doubt is `change`."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Literal

from stepwell.shellsyntax import table
from stepwell.shellsyntax.arguments import has_option, operands, program_name
from stepwell.shellsyntax.patterns import Patterns

Risk = Literal["read", "change", "destroy"]
RISKS: tuple[Risk, ...] = ("read", "change", "destroy")
SYSTEM_FOLDERS = ("", "/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin")
DESTROYING_CODE = (
    r"(?i)\b(?:drop\s+\w+|delete\s+from|truncate\s|pg_(?:terminate|cancel)_backend|pg_drop_\w+|kill\s+\d|flush(?:all|db)"
    r"|rmtree|rm\s+-\w|os\.(?:remove|unlink|kill))|\.(?:destroy|delete|drop|remove|unlink|rm)(?:_all|[A-Z]\w+)?\b(?!\.)"
)


def gravest(risks: Iterable[Risk]) -> Risk:
    return max(risks, key=RISKS.index, default="read")


class Risks:
    """The risk table, with a user's patterns ahead of it."""

    def __init__(self, own: Mapping[Risk, Sequence[str]] | None = None) -> None:
        self.own = Patterns((risk, pattern) for risk, patterns in (own or {}).items() for pattern in patterns)

    def rate(self, word: str, arguments: Sequence[str]) -> Risk | None:
        """None if the table says nothing."""
        program = program_name(word)
        if own := self.own_rating(program, arguments):
            return own
        risk = JUDGES[program](arguments) if program in JUDGES else _best(built_in(), program, arguments)
        if risk == "read" and word.rpartition("/")[0] not in SYSTEM_FOLDERS:
            return "change"  # ./cat is not cat
        return risk

    def own_rating(self, program: str, arguments: Sequence[str]) -> Risk | None:
        return _best(self.own, program, arguments)


@cache
def built_in() -> Patterns:
    return Patterns.of(read=table.READ, change=table.CHANGE, destroy=table.DESTROY)


def _best(patterns: Patterns, program: str, arguments: Sequence[str]) -> Risk | None:
    found = [(each.detail, RISKS.index(each.label)) for each in patterns.matching(program, arguments)]
    return RISKS[max(found)[1]] if found else None


def guess(word: str, arguments: Sequence[str]) -> Risk:
    """For a program that the table does not know: `destroy` if its words say so."""
    program = program_name(word)
    names = [each.rpartition("/")[2] for each in (word, *operands(program, arguments)[:6]) if " " not in each]
    names += [each for each in arguments if re.fullmatch(r"--(delete|remove|purge|destroy|wipe|restart)[\w-]*", each)]
    if _names_destruction(" ".join(name.partition("=")[0] for name in names)):
        return "destroy"
    return code_risk("\n".join(each for each in arguments if " " in each or "(" in each))


def code_risk(code: str) -> Risk:
    """For SQL or a script in another language."""
    return "destroy" if code and re.search(DESTROYING_CODE, code) else "change"


def _names_destruction(text: str) -> bool:
    words = set(re.findall(r"[a-z]+", text.lower()))
    return {"power", "off"} <= words or not words.isdisjoint(table.DESTROYING_WORDS.split())


def _curl(arguments: Sequence[str]) -> Risk:
    line = " ".join(arguments)
    methods = {method.upper() for method in re.findall(r"(?:^| )(?:-[a-zA-Z]*X ?|--request[ =])(\S+)", line)}
    if methods & {"DELETE", "PURGE"}:
        return "destroy"
    rest = re.sub(r"(?:o|--output|D|--dump-header) ?(?:/dev/null|-)(?!\S)", "", line).split()
    sends = has_option(rest, "-d", "--data*", "--json", "-F", "--form*", "-T", "--upload-file", "-Q", "--quote")
    writes = has_option(rest, "-o", "-O", "--output*", "--remote-name*", "-c", "--cookie-jar", "-D", "--dump-header")
    alarming = _names_destruction(" ".join(re.findall(r"(?<!\S)(?:\w+://)?[\w$][^/ ]*(/\S*)", line)))
    if sends or methods - {"GET", "HEAD"}:
        return "destroy" if alarming else "change"
    keeps = has_option(rest, "-K", "--config", "--trace*", "--stderr", "--libcurl", "--etag-save", "--hsts")
    return "change" if writes or keeps or alarming or "%output{" in line else "read"


def _sed(arguments: Sequence[str]) -> Risk:
    if has_option(arguments, "-i", "-I", "--in*", "-f", "--file"):
        return "change"
    given = [arguments[index + 1] for index, word in enumerate(arguments[:-1]) if re.fullmatch(r"-\w*e", word)]
    if any(re.match(r"--e|-\w*e.", word) for word in arguments):
        return "change"
    # Only scripts made wholly of commands that print pass, since w writes a file and e runs a command.
    harmless = (
        r"(?:[\s;{}!,~+\d$pdqnNDPhHgGxlI=]|/(?:[^/\\]|\\.)*+/"
        r"|[sy]([^\\\n])(?:(?:(?!\1)[^\\]|\\.)*+\1){2}[gpiI\d]*+)*+"
    )
    scripts = given or operands("sed", arguments)[:1]
    return "read" if all(re.fullmatch(harmless, script) for script in scripts) else "change"


def _awk(arguments: Sequence[str]) -> Risk:
    script = "".join(operands("awk", arguments)[:1])
    bare = re.sub(r'"(?:[^"\\]|\\.)*+"', '""', script)
    acts = re.search(r"system|getline|@|\bprintf?\b[^;}]{0,999}[>|]|^\$\{?[A-Za-z_]\w*\}?$", bare)
    if acts or any(word.startswith(("-f", "-i", "-e", "-E", "-l", "--")) for word in arguments):
        return code_risk(script)
    return "read"


def _wget(arguments: Sequence[str]) -> Risk:
    return "read" if re.fullmatch(r"(?:-q ?)?(?:-q?O ?-|--spider)(?: -q)? [^\s-]\S*", " ".join(arguments)) else "change"


def _sysctl(arguments: Sequence[str]) -> Risk:
    writes = has_option(arguments, "-w", "-p", "-f", "--system", "--load") or any("=" in each for each in arguments)
    return "change" if writes else "read"


JUDGES: Mapping[str, Callable[[Sequence[str]], Risk]] = {
    "curl": _curl,
    "sed": _sed,
    "awk": _awk,
    "wget": _wget,
    "sysctl": _sysctl,
}
