"""The page's text in a terminal."""

import pytest

from stepwell.frontends.terminal.prose import render


@pytest.mark.parametrize(
    ("markdown", "shown"),
    [
        ("**Never** do _this_ to `db1`.", "Never do this to db1."),
        ("Replace <pod name> first.", "Replace <pod name> first."),
        ("See [the graph](https://example.org/d/1).", "See the graph (https://example.org/d/1)."),
        ("![Latency](images/p99.png)", "[picture: Latency] (images/p99.png)"),
        ('!!! warning "Data loss"\n\n    It is final.', "Data loss It is final."),
        ("> [!CAUTION]\n> It is final.", "Caution: It is final."),
        ("~~Restart it.~~ Do not.", "~~Restart it.~~ Do not."),
        ("A [bold]tag[/bold] and `\x1b[2J`", r"A [bold]tag[/bold] and \x1b[2J"),
    ],
)
def test_it_is_rendered_with_nothing_left_out(markdown, shown):
    assert " ".join(" ".join(render(markdown, 100, colour=False)).replace("▌", "").split()) == shown


def test_a_narrow_screen_cuts_nothing_from_a_table_or_a_sample():
    markdown = f"| host | note |\n|---|---|\n| {'x' * 90} | y |\n\n```\n{'z' * 90}\n```"
    text = "".join(render(markdown, 40, colour=False))
    assert (text.count("x"), text.count("z")) == (90, 90)
