import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepwell.commands.escapes import decode_escapes, escape
from stepwell.commands.parsing import parse, script_lines
from stepwell.commands.sealing import as_source, plain, seal, trim

SYNTAX = st.text(alphabet="\\[]{}\"',= \n$ab\ud800\ud801é")


@pytest.mark.parametrize(
    ("line", "name", "options", "rest"),
    [
        (r"\echo", "echo", {}, ""),
        (r'\echo   "a"  b ', "echo", {}, '"a"  b'),
        (r"\set[a=1, b = two words ,, flag]text", "set", {"a": "1", "b": "two words", "flag": ""}, "text"),
        (r"\set[a=1, a=2]", "set", {"a": "2"}, ""),
        (r"\set[a=x=y]", "set", {"a": "x=y"}, ""),
        (r"\set[a=[1, 2], b={c, d}]", "set", {"a": "[1, 2]", "b": "{c, d}"}, ""),
        (r"""\set[a="x, y", b='p, q']""", "set", {"a": "x, y", "b": "p, q"}, ""),
        (r'\set[a="say \"hi\", \\ \n", b=\"]', "set", {"a": r'say "hi", \ \n', "b": r"\""}, ""),
        (r'\set[a="C:\\", b=1]', "set", {"a": "C:\\", "b": "1"}, ""),
        (r"\set[a=it's, b=1]", "set", {"a": "it's, b=1"}, ""),
        (r'\set[a="]", b="[" ] [x]', "set", {"a": "]", "b": "["}, "[x]"),
        (r'\set[a=x"]" y', "set", {"a": 'x"'}, '" y'),
        (r"\set[a=1 b", "set[a=1", {}, "b"),
        (r"\set [a=1]", "set", {}, "[a=1]"),
        (r"\1st[a=1] x", "1st[a=1]", {}, "x"),
        (r"\../dir/x.neuro[k=v] hi", "../dir/x.neuro", {"k": "v"}, "hi"),
        (r"\ hello", "", {}, "hello"),
        ("[a=1] bare", "", {}, "[a=1] bare"),
    ],
)
def test_a_line_is_taken_apart(line, name, options, rest):
    assert parse(line) == (name, options, rest)


def test_only_whole_line_comments_are_dropped_and_dots_continue_nothing():
    assert script_lines(" %% note\n\n  a %% b...\n# c\r\n", 5) == [(7, "a %% b..."), (8, "# c")]


@given(SYNTAX)
def test_data_is_never_syntax(data):
    name, options, rest = parse(rf'\x[a="{seal(data)}", b={seal(data)}] {seal(data)}')
    assert (name, {key: plain(value) for key, value in options.items()}) == ("x", {"a": data, "b": data.strip()})
    assert plain(rest) == data


@given(SYNTAX, SYNTAX, SYNTAX)
def test_trimming_sees_through_seals(before, data, after):
    text = as_source(before) + seal(data) + as_source(after)
    assert plain(trim(text)) == plain(text).strip()


@given(SYNTAX)
def test_any_source_parses_and_holds_no_data(text):
    line = as_source("\\a[" + text)
    name, options, rest = parse(line)
    assert all(plain(part) == part and len(part) <= len(line) for part in (name, rest, *options.values()))


@pytest.mark.parametrize(
    ("text", "decoded"),
    [
        (r"a\tb\\n\"", 'a\tb\\n"'),
        (r"\x41\101\u00e9\U0001F600", "AAé😀"),
        (r"\xe4\xb8\x96", "世"),
        *((text, text) for text in (r'\n "', r"\n \'", r"\n \q", "\\n \\", r"\n \ud800", r"\n \400", r"\n \U00110000")),
    ],
)
def test_escapes_are_decoded_all_or_nothing(text, decoded):
    assert decode_escapes(text) == decoded


def test_the_trace_spells_out_what_cannot_be_seen():
    assert escape('\\"\n\x1b\xa0\u200b\U000e0001é') == r"\\\"\n\x1b\u00a0\u200b\U000e0001é"
