"""What a command's output says of its run: how many tests passed, and what the compiler warned of."""

import re

# Each pattern's number is added to the count, times its sign.
_SUMMARIES = (
    (r"\b(\d+) passed\b", 1),  # pytest, cargo, jest, vitest
    (r"^Ran (\d+) tests? in ", 1),  # unittest
    (r"^OK \(.*?\bskipped=(\d+)", -1),
    (r"^[#ℹ] (?:pass|PASS:) +(\d+)$", 1),  # TAP, node --test, automake
    (r"^ *(\d+) passing\b", 1),  # mocha
    (r"tests passed, \d+ tests failed out of (\d+)", 1),  # ctest
    (r"^(\d+) Tests \d+ Failures", 1),  # Unity
    (r"\b(\d+) (?:tests?|checks?) (?:passed|ran|run|ok)\b", 1),
)
_ONE_PASS = re.compile(r"^\W*(?:ok|pass|passed)\b|\b(?:ok|pass|passed)\W*$", re.IGNORECASE)
_C_WARNING = re.compile(r"[^:]+:\d+:(?:\d+:)? warning: (.+)")
_RUST_WARNING = re.compile(r"warning: (?!.* generated \d+ warning)(.+)")


def passed_tests(output: str) -> int:
    """The count in the summaries of known test runners. Without one, the number of lines that report a pass."""
    counts = [sign * int(found) for pattern, sign in _SUMMARIES for found in re.findall(pattern, output, re.MULTILINE)]
    if counts:
        return sum(counts)
    return sum(1 for line in output.splitlines() if _ONE_PASS.search(line))


def warnings_in(line: str) -> set[str]:
    """The compiler warnings in one line of output, in a form that stays the same when the code moves."""
    if found := _C_WARNING.match(line):
        return {re.sub(r"\b\d+\b", "", found[1])}
    if found := _RUST_WARNING.match(line):  # one warning lists several names, and the list changes as they go
        return set(re.findall(r"`[^`]+`", found[1]))
    return set()
