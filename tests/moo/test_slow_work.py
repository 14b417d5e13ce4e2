"""In a run, patterns that may take long and password hashes leave the loop, and give what they would have on it."""

import re

import pytest

from stepwell.engine.signals import Failure
from stepwell.moo.builtins.pure import patterns
from stepwell.moo.scripts import patterns as guarded
from stepwell.moo.values import Limits
from tests.support import stepwell

ENDLESS = "a" * 60 + "!", "^%(a%|a%)*$"


@pytest.mark.parametrize(
    ("subject", "pattern", "harmless"),
    [
        ("get the lamp", "^%(get%|take%) +%(.*%)$", True),
        ("x" * 100_000, "needle", True),
        (*ENDLESS, False),
        ("a" * 60, "^%(a%|a%)?*b", False),
        ("a" * 60, "(?x)(a|a) + b", False),
        ("a" * 60, "s/(a|a) + b/c/xg", False),
        ("a" * 30, "(a{1,9}){1,9}b", False),
        ("x" * 5000, ".*.*y", False),
        ("a" * 30, "a?" * 30 + "a" * 30, False),
    ],
)
def test_only_a_pattern_with_few_ways_to_try_stays_on_the_loop(subject, pattern, harmless):
    assert guarded.is_harmless(subject, pattern) == harmless


@pytest.mark.parametrize(
    ("builtin", "arguments"),
    [
        (patterns.match, ("say Foo foo!", "%(%w+ %)*%(foo%) %2")),
        (patterns.match, ("FOO", "%(fo%)+", 1)),
        (patterns.rmatch, ("ab abab [x]", "%(ab%)+ [][x]*")),
        (patterns.pcre_replace, (Limits(), "one two three", r"s/(?<w>[[:alpha:]]{3})+\b/<$1>/g")),
    ],
)
def test_the_timed_search_finds_the_same(builtin, arguments):
    assert builtin.function(*arguments, searcher=guarded.TimedPattern) == builtin.function(*arguments)


def test_a_pattern_that_would_never_end_fails(monkeypatch):
    monkeypatch.setattr(guarded, "MOST_SECONDS", 0.05)
    with pytest.raises(Failure, match=re.escape("the pattern took more than 0.05 s")):
        patterns.match.function(*ENDLESS, searcher=guarded.TimedPattern)


def test_results_and_errors_come_back_to_the_code_and_to_a_resume(tmp_path):
    (tmp_path / "book.md").write_text(
        "```moo\n"
        'found = pcre_match("abab", "(ab)+")[1]["0"]["match"];\n'
        'bad = `match("a", "%(a%)*%(") ! ANY\';\n'
        'same = argon2_verify(argon2("pw", "saltsalt"), "pw");\n'
        'exec({"tool"});\n'
        "notify(player, toliteral({found, bad, same}));\n"
        "```\n"
    )
    (tmp_path / "executables").mkdir()
    (tool := tmp_path / "executables/tool").write_text("#!/bin/sh\n")
    tool.chmod(0o755)
    assert stepwell("run", "book.md", cwd=tmp_path).returncode == 3  # for consent to the tool
    resumed = stepwell("resume", "--yes", cwd=tmp_path)
    assert (resumed.returncode, resumed.stdout) == (0, '{"abab", E_INVARG, 1}\n'), resumed.stderr
