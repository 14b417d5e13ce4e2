"""What the page is given to draw must be what runs."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepwell.engine.text import visible
from stepwell.runbook.analysis import steps_of
from stepwell.runbook.reader import read
from stepwell.service.listing.markdown import code_rows
from stepwell.service.listing.programs import listing

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.md"))


def words(row):
    return "".join(span[0] for span in row["spans"])


def rows_of(text):
    return listing("book.md", text, read(text, "book.md"))["rows"]


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_every_step_has_a_row_and_every_command_is_in_its_rows(path):
    text = path.read_text()
    rows = rows_of(text)
    for procedure, step in steps_of(read(text, "book.md")):
        own = [words(row) for row in rows if f"{procedure.id}:{step.id}" in row.get("steps", ())]
        assert own
        assert all(command.text in "\n".join(own) for command in getattr(step, "commands", ()))


@given(
    st.text("ab $\"'{}\\#%<\n\t\r\x1b\u202e"), st.sampled_from(["bash", "console", "moo", "neuro", "html", "nonesuch"])
)
def test_colouring_changes_no_character(text, language):
    assert [words(row) for row in code_rows(text + "\n", 1, language)] == visible(text).split("\n")


def test_raw_html_is_shown_as_written_and_not_as_markdown():
    rows = rows_of("<pre>\nls *a* \\*\n</pre>\n\n<!--\n\n# not a heading\n-->\n\n<b>prose</b>")
    assert [(row["kind"], words(row)) for row in rows if row["line"] in (2, 7, 10)] == [
        ("code", "ls *a* \\*"),
        ("code", "# not a heading"),
        ("text", "<b>prose</b>"),
    ]


def test_lists_keep_their_numbers_boxes_and_depth():
    rows = rows_of("3. third\n   - [ ] open\n   - [x] done\n   - plain")
    assert [(row["depth"], row["marker"], words(row)) for row in rows] == [
        (1, "3.", "third"),
        (2, "☐", "open"),
        (2, "☑", "done"),
        (2, "•", "plain"),
    ]


def test_a_callout_has_its_kind_for_a_title():
    rows = rows_of("# Book\n\n> [!WARNING]\n> Not on **Fridays**.\n\n> [!tip] Ask first.\n\n[!NOTE] is no quotation.\n")
    assert [words(row) for row in rows[1:]] == ["Warning Not on Fridays.", "Tip Ask first.", "[!NOTE] is no quotation."]
    assert [row["spans"][0][1] for row in rows[1:]] == ["caution", "note", ""]
