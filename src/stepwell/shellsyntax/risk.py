"""How much harm one program can do, given its arguments. `read` is given only when certain: every doubt is `change`."""

from collections.abc import Mapping, Sequence
from functools import cache

from stepwell.shellsyntax.arguments import Arguments, program_name
from stepwell.shellsyntax.guessing import RISKS, Risk, code_risk, gravest, guess
from stepwell.shellsyntax.judges import JUDGES
from stepwell.shellsyntax.patterns import Pattern, Patterns
from stepwell.shellsyntax.tables import ratings
from stepwell.shellsyntax.words import Word

__all__ = ["RISKS", "Risk", "Risks", "code_risk", "gravest", "guess"]

SYSTEM_FOLDERS = frozenset(
    {"", "/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin", "/snap/bin"}
    | {"/opt/homebrew/bin", "/opt/gitlab/bin", "/opt/gitlab/embedded/bin"}
)


def is_installed(word: str) -> bool:
    """Whether it names the program that the tables mean: ./cat is not cat."""
    return word.rpartition("/")[0] in SYSTEM_FOLDERS


def arguments_of(word: str, words: Sequence[Word]) -> Arguments:
    program = program_name(word)
    if program == "redis-cli":  # its commands have no case, also in a user's patterns
        words = [each if each.text.startswith("-") else each._replace(text=each.text.lower()) for each in words]
    return Arguments(program, words, 0 if program == "awk" else None)


class Risks:
    """The risk table, with a user's patterns ahead of it."""

    def __init__(self, own: Mapping[Risk, Sequence[str]] | None = None) -> None:
        self.own = Patterns((risk, pattern) for risk, patterns in (own or {}).items() for pattern in patterns)

    def rate(self, word: str, arguments: Arguments) -> Risk | None:
        """None if the table says nothing certain."""
        if own := self.own_rating(arguments):
            return own
        risk = _built_in_rating(arguments)
        return "change" if risk == "read" and not is_installed(word) else risk

    def own_rating(self, arguments: Arguments) -> Risk | None:
        patterns = self.own.of_program(arguments.program)
        reading = [each for each in patterns if each.label == "read" and _users_pattern_holds(each, arguments)]
        return _best(patterns, reading, arguments)


@cache
def built_in() -> Patterns:
    return Patterns.of(read=ratings.READ, change=ratings.CHANGE, destroy=ratings.DESTROY)


def _built_in_rating(arguments: Arguments) -> Risk | None:
    if _asks_for_help(arguments):
        return "read"
    if judge := JUDGES.get(arguments.program):
        risk: Risk | None = judge(arguments)
    else:
        patterns = built_in().of_program(arguments.program)
        groups = ratings.GROUPS.get(arguments.program)
        verbs = ((each, each.surely_matches(arguments, groups)) for each in patterns if each.label == "read")
        reading = [each for each, verb in verbs if verb is not None and arguments.is_clear_before(max(verb, 0))]
        risk = _best(patterns, reading, arguments, options_win=True)
    if risk != "read" or not arguments.is_strict:
        return risk
    if not all(option.known for option in arguments.options):
        return None
    return "change" if _may_hide_option(arguments) else "read"


def _best(
    patterns: Sequence[Pattern], reading: list[Pattern], arguments: Arguments, options_win: bool = False
) -> Risk | None:
    """The most detailed match, then the gravest. With `options_win`, no detail makes up for a harmful option."""
    graver = [each for each in patterns if each.label != "read"]
    found = [each for each in graver if each.may_match(arguments)]
    if not (options_win and any(each.options for each in found)):
        found += reading
    if not found:
        return None
    detail, gravity = max((each.detail, RISKS.index(each.label)) for each in found)
    if not gravity and any(word.shape for word in arguments.words):
        rivals = (each for each in graver if each.options or each.detail > detail)
        if any(each.may_match(arguments, expanded=True) for each in rivals):
            return "change"
    return RISKS[gravity]


def _users_pattern_holds(pattern: Pattern, arguments: Arguments) -> bool:
    """No table knows their program's options. One before the verb must be in the pattern, or have `=` and its value."""
    if (verb := pattern.surely_matches(arguments)) is None:
        return False
    return not any(word.may_split for word in arguments.words[: max(verb, 0)]) and all(
        option.known
        or "=" in arguments.words[option.position].text
        or any(each.fits(option.name) for each in pattern.options)
        for option in arguments.options
        if option.position < verb
    )


def _may_hide_option(arguments: Arguments) -> bool:
    # Were their only address an option, they would have nothing to ask.
    if arguments.program in ("curl", "wget") and len(arguments.operands) == 1:
        return any(word.may_split for word in arguments.words)
    return arguments.may_hide_option


def _asks_for_help(arguments: Arguments) -> bool:
    texts = [word.text for word in arguments.words]
    if texts[-1:] not in (["--help"], ["--version"]) or len(arguments.options) > 1 or arguments.dashes is not None:
        return False
    if arguments.program in ratings.HELP_FOR_SUBCOMMANDS:
        return not any(word.shape for word in arguments.words) and (len(texts) == 1 or texts[-1] == "--help")
    return len(texts) == 1 and arguments.program in ratings.HELP_ALONE
