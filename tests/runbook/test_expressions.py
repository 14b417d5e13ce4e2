import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepwell.engine.signals import Failure
from stepwell.runbook.expressions import evaluate, is_quick, names, parse

VALUES = {"used": " 95\n", "name": "db1", "pods": '{"items": [{"phase": "Up"}]}', "sizes": ["3", "10"], "ok": "true"}


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("used > 90 and name != 'web'", True),
        ("used + 1", 96),
        ("[' 100%' > '90%', '9 ms' < '10 ms', 'b10' < 'b9']", [True, True, True]),
        ("name + '.local'", "db1.local"),
        ("name == 0", False),
        ("10 in sizes", True),
        ("1 in name", True),
        ("max(sizes)", 10),
        ("ok == true", True),
        ("json(pods).items[0]['phase']", "Up"),
        ("lines('a\\r\\n\\n b\\n')", ["a", " b"]),
        (r"matches(name, '^db\d$')", True),
        ("defined(absent) and absent > 1", False),
        ("name.upper()[:2]", "DB"),
        ("(1, 2)", [1, 2]),
        ("[not 'false', not ' 0', not 'no such pod']", [True, True, False]),
        ("['off' and absent, 'No' or 2, 1 if 'false' else 2]", ["off", 2, 2]),
    ],
)
def test_value(expression, value):
    assert evaluate(expression, VALUES) == value


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("absent", "absent is not set"),
        ("name > 1", '"db1" is not a number'),
        ("'900M' < '2G'", "different units"),
        ("sizes[5]", "out of range"),
        ("1 / 0", "division by zero"),
        ("9 ** 9 ** 9", "too large"),
        ("name * 10**9", "not a number"),
        ("range(10**12)", "over the limit"),
        ("name.__class__", "indices"),
        ("len", "not JSON"),
    ],
)
def test_failure(expression, words):
    with pytest.raises(Failure, match=words):
        evaluate(expression, VALUES)


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("$used > 1", "without \\$"),
        ("used = 1", "compare with =="),
        ("open('x')", "no function open"),
        ("name.format()", "no method"),
        ("[x for x in sizes]", "cannot be used"),
        ("-" * 60 + "1", "nested at most"),
        ("1+" * 1500 + "1", "at most 2000"),
    ],
)
def test_refused_before_a_run(expression, words):
    with pytest.raises(ValueError, match=words):
        parse(expression)


def test_names_are_the_variables_that_it_cannot_do_without():
    assert names("len(a) > b.c and defined(d) and d == true") == {"a", "b"}


TOKENS = [*VALUES, *"()[]{},.:+-*/%<", " in ", " not ", "==", "len", "json", "join", "round", "sum", "0", "2.5", "''"]


@given(st.lists(st.sampled_from(TOKENS), max_size=9).map("".join))
def test_any_text_gives_a_json_value_or_a_failure(expression):
    try:
        value = evaluate(expression, VALUES)
    except Failure as failure:
        assert expression in failure.message
    else:
        assert isinstance(value, str | int | float | list | dict)


def test_a_pattern_that_would_never_end_is_given_up():
    with pytest.raises(Failure, match="took more than"):
        evaluate('matches(line, "^(a|a)+$")', {"line": "a" * 60 + "!"})


@pytest.mark.parametrize(
    ("expression", "values", "quick"),
    [
        ("len(a) > 1", {"a": [{"name": "x"}] * 100}, True),
        ("len(a) > 1", {"a": [[["x" * 70_000]]]}, False),
        ("len(a) > 1", {"a": [0] * 10_000}, False),
        ("range(1, n)", {"n": "50"}, True),
        ("range(1, n)", {"n": 900_000}, False),
        ("range(n * n)", {"n": 999}, False),
        ("len(range(3)) and matches(a, a)", {"a": "x"}, False),
    ],
)
def test_only_small_values_and_short_ranges_are_sure_to_be_quick(expression, values, quick):
    assert is_quick(expression, values) == quick
