"""Whether a value is one that its input allows."""

from collections.abc import Sequence

PATTERN_SECONDS = 1.0
CHOICES_NAMED = 12


def objection(name: str, value: str, choices: Sequence[str], pattern: str) -> str:
    """What is wrong with the value, or nothing. It leaves the value out, since that may be a secret."""
    if choices and value not in choices:
        return f"{name} must be one of {', '.join(choices[:CHOICES_NAMED])}{'...' * (len(choices) > CHOICES_NAMED)}"
    if not pattern:
        return ""
    import regex

    try:
        return "" if regex.fullmatch(pattern, value, timeout=PATTERN_SECONDS) else f"{name} must match {pattern}"
    except (regex.error, TimeoutError) as error:
        return f"{name} cannot be checked against {pattern}: {error}"
