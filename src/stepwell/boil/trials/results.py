"""How many tests passed, by the command's own account."""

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


def passed_tests(output: str) -> int:
    """Trusts the summaries of known test runners; without one, counts the lines that report a pass."""
    counts = [sign * int(found) for pattern, sign in _SUMMARIES for found in re.findall(pattern, output, re.MULTILINE)]
    if counts:
        return sum(counts)
    return sum(1 for line in output.splitlines() if _ONE_PASS.search(line))
