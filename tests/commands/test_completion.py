import pytest
from hypothesis import given
from hypothesis import strategies as st
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from stepwell.commands import LineLanguage
from stepwell.frontends.shell import highlighting
from stepwell.frontends.shell.completion import LineCompleter
from tests.commands.rig import script

REGISTRY = LineLanguage().registry
PIECES = st.sampled_from([r"\try", r"\if", r"\get", "\\", "[", "]", " ", "\t", "=", ",", "${", "}", '"', "a", "~"])


def completed(text):
    found = LineCompleter(REGISTRY, lambda: ["host", "hour"]).get_completions(Document(text), CompleteEvent())
    return [text[: len(text) + each.start_position] + each.text for each in found]


def styled(text):
    return highlighting.LineLexer(REGISTRY).lex_document(Document(text))(0)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\whi", [r"\while"]),
        (r"\if[condition=1] \silent \requ", [r"\if[condition=1] \silent \require"]),
        (r"\while[condition=1] \bas", [r"\while[condition=1] \bash"]),
        (r"\li", [r"\lib/"]),
        (r"\lib/", [r"\lib/a.neuro"]),
        (r"\cat[to=x, s", [r"\cat[to=x, silent=", r"\cat[to=x, start="]),
        (r"\write[file=lib/b", [r"\write[file=lib/b.txt"]),
        (r"\echo a${ho", [r"\echo a${host}", r"\echo a${hour}"]),
        (r"\get hos", [r"\get host"]),
        (r"\get[hos", [r"\get[host"]),
        (r"\help echo-", [r"\help echo-json"]),
        (r"\try \cat ", [r"\try \cat lib/"]),
    ],
)
def test_completions(text, expected):
    script("lib/a.neuro")
    script("lib/b.txt")
    assert completed(text) == expected


def test_each_part_of_a_line_has_its_colour():
    assert styled(r" \if[condition=${a}] \no text ") == [
        ("", " "),
        (highlighting.COMMAND, r"\if"),
        (highlighting.OPTIONS, "[condition="),
        (highlighting.VARIABLE, "${a}"),
        (highlighting.OPTIONS, "]"),
        ("", " "),
        (highlighting.UNKNOWN, r"\no"),
        ("", " text "),
    ]


@given(st.lists(PIECES).map("".join))
def test_any_half_typed_line_is_shown_whole_and_only_added_to(text):
    assert "".join(part for _, part in styled(text)) == text
    assert all(line.startswith(text.removesuffix("\\")) for line in completed(text))
