"""The timeline, in each format."""

import json
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from stepwell.runtime.context import account
from tests.models.standin import StandIn
from tests.runs.rig import HELD, NEVER, book, converse, crash, held, latest, open_gate, rendered, run, timeline, write
from tests.support import need, stepwell

HOSTILE = (
    "</pre></title><script>document.title='ran'</script><img src=x onerror=alert(1)>\n"
    "```\n````\n# forged [link](x) ![](y) <b>|</b> &amp; **bold**\n~~~"
)


def steps(report):
    return [entry for entry in report["timeline"] if entry["type"] == "step"]


@pytest.fixture
def hostile():
    """The same text as a title, a file's name, an input, output, a variable and an error."""
    write("hostile", f"{HOSTILE}\x1b]0;title\x07\x1b[2J\u202e\x9b")
    name = book("Run `cat hostile` and save as **text**.", 'Say "$given".', 'Fail "$text".', name="<img src=x>*a*.md")
    Path(name).write_text(Path(name).read_text().replace("# Book", r"# \</title>\<img src=x> \[a](b)"))
    assert stepwell("run", name, "--var", f"given={HOSTILE}").returncode == 1


def test_it_tells_who_did_what_and_when_across_a_crash(start, terminal):
    crash(start("run", book("echo $((6 * 7))", HELD, "rm -f nothing", "false"), "--yes"))
    open_gate()
    converse(terminal("resume"), ("abort:", "r"), ("quit:", "s"), ("abort:", "a"))
    report = json.loads(stepwell("report", "--format", "json").stdout)
    assert (report["run"]["status"], report["run"]["people"]) == ("failed", [account()])
    assert report["steps"] == {"success": 2, "skipped": 1, "failed": 1}
    assert [(step["line"], step["result"]) for step in steps(report)] == [
        *((4, "success"), (8, "unfinished"), (8, "success"), (12, "skipped"), (16, "failed"))
    ]
    parts = [part for step in steps(report) for part in step["parts"]]
    choices = [(part["answer"], part["by"]) for part in parts if part["type"] == "choice"]
    assert choices == [(answer, account()) for answer in ("retry", "skip", "abort")]
    commands = [(part["result"], part["output"]) for part in parts if part["type"] == "action"]
    assert commands == [("success", "42\n"), ("may have run", ""), ("success", ""), ("failed", "")]
    times = [entry["at"] for entry in report["timeline"]]
    assert times == sorted(times)
    assert 0 < steps(report)[0]["seconds"] < report["run"]["seconds"]
    for form in ("md", "html"):
        assert all(part in rendered(form) for part in (f"{account()} chose retry", "may have run", "42", "resumed the"))


def test_tokens_and_cost():
    with StandIn() as server:
        server.will_say("the disk")
        run('Ask the model "Why?" and save as **cause**.', flags=("--model-url", server.url))
    report = timeline()
    assert report["usage"] == {"calls": 1, "input_tokens": 1000, "output_tokens": 200, "cost": None}
    assert steps(report)[0]["usage"] == report["usage"]
    for form in ("md", "html"):
        assert all(part in rendered(form) for part in ("1200 tokens (1000 in, 200 out)", "the disk"))


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.neuro", "\\set[a=6]\n\\bash echo $((${a} * 7))"), ("a.moo", "a = 6;\nnotify(player, tostr(a * 7));")],
)
def test_scripts_and_moo_code_have_a_step_for_each_line(name, text):
    stepwell("run", write(name, text))
    report = timeline()
    assert [(step["line"], step["result"]) for step in steps(report)] == [(1, "success"), (2, "success")]
    assert [part["output"] for part in steps(report)[1]["parts"]] == ["42\n"]
    assert str(report["variables"]["a"]) == "6"


def test_outside_text_stays_text_in_markdown_and_json(hostile):
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(written := rendered("md"))
    kinds = {each.type for token in tokens for each in (token, *(token.children or ()))}
    assert not kinds & {"html_block", "html_inline", "link_open", "image", "table_open", "s_open", "code_inline"}
    assert [token.tag for token in tokens if token.type == "heading_open"] == ["h1", "h2", "h3", "h3", "h3", "h2"]
    assert sum(token.type == "fence" and token.content.startswith(HOSTILE) for token in tokens) == 2
    assert not set("\x1b\x07\x9b\u202e") & set(written + rendered("html"))
    assert not set("\x1b\x07\x9b") & set(rendered("json"))
    assert steps(timeline())[0]["parts"][0]["output"] == Path("hostile").read_text()


def test_the_page_loads_nothing_runs_nothing_and_shows_outside_text_as_it_is(hostile):
    executable = need("chromium")
    from tests.page.rig import chromium

    assert stepwell("report", "-o", "report.html").returncode == 0
    with chromium(executable) as browser:
        page, requests = browser.new_page(viewport={"width": 400, "height": 800}), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address := Path("report.html").absolute().as_uri())
        assert requests == [address]
        assert page.locator("script, img, a, link, iframe").count() == 0
        assert page.title() == f"</title><img src=x> [a](b) · run {latest().id}"
        assert page.locator("pre.output").first.inner_text().startswith(HOSTILE)
        assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_long_output_is_cut_for_reading_and_whole_in_json_and_replay():
    printed = run(r"seq 30000; printf '\377\n'").stdout
    assert steps(timeline())[0]["parts"][0]["output"] == printed == stepwell("replay").stdout
    written = rendered("md")
    assert len(written) < len(printed) / 4
    assert all(part in written for part in ("\n1\n2\n", "characters left out", "\n30000\n"))


def test_a_live_run_can_be_reported(start):
    held(start("run", book("echo before", HELD), *NEVER))
    report = timeline()
    assert (report["run"]["status"], report["steps"]) == ("running", {"success": 1, "unfinished": 1})


def test_a_file_that_cannot_be_written():
    run("true")
    refused = stepwell("report", "-o", "nowhere/report.md")
    assert (refused.returncode, "nowhere/report.md: cannot write the report" in refused.stderr) == (2, True)
