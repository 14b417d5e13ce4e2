"""No option is ignored in silence."""

import pytest

from stepwell.engine.notices import Remarked
from tests.commands.rig import run, script


def warnings(*lines):
    return [notice.text for notice in run(*lines).notices(Remarked)]


@pytest.mark.parametrize(
    ("line", "warning"),
    [
        (r"\echo[slient=true] a", r"\echo ignores the option slient: it takes to, silent, raw, display_only"),
        (r"\try[quiet=true] \echo a", r"\try ignores the option quiet: it takes none"),
        (r"\render[style=bold] a", r"\render ignores the option style: it takes to, silent"),
        (r"\echo[silent] a", r"\echo ignores the option silent: write silent=true or silent=false"),
        (r"\echo[silent=yes] a", r"\echo ignores the option silent: write silent=true or silent=false"),
        (r"\bash[timeout=5s] true", r"\bash ignores the option timeout: it must be a number from 0 up"),
        (r"\echo-json[indent=99] 1", r"\echo-json ignores the option indent: it must be a whole number from 0 to 64"),
        (r"\echo[to=a b] a", r"\echo ignores the option to: a variable's name cannot contain whitespace"),
        (r"\get[a, b]", r"\get ignores the option b: it takes one name"),
        (r"\vars[type=mine]", r"\vars ignores the option type: it must be all, user or system"),
    ],
)
def test_an_option_without_effect_is_named_once(line, warning):
    assert warnings(line, line) == [warning]


def test_options_that_work_draw_no_warning():
    script("a.neuro", r"\echo ${k}")
    assert not warnings(r"\set[a=1]", r"\get[a]", r"\help[set]", r"\a.neuro[k=v]", r"\echo[silent=false, to=b] c")


def test_render_stores_only_when_asked_to():
    rig = run(r"\render[silent=true] a", r"\render[to=b] ${name}", r"\render c", r"\echo ${_output} ${b}", name="${x}")
    assert rig.lines == ["${x}", "c", "a ${x}"]


def test_render_markdown_decodes_and_stores_when_asked_to():
    rig = run(r"\render-markdown[raw=false, display_only=false] a\nb", r"\render-markdown c\nd")
    assert (rig.lines, rig["_output"]) == (["a", "b", r"c\nd"], "a\nb")
