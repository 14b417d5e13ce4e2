import asyncio

import pytest

from stepwell.runtime.launch import sources
from stepwell.runtime.launch.fetching import raw_url
from stepwell.service import runs
from stepwell.service.errors import Halt
from stepwell.service.events import Question, Request
from tests.running.rig import Visitor
from tests.support import stepwell
from tests.web.rig import write

pytestmark = pytest.mark.usefixtures("here")

PAGE = "# Disk\n\n## Look\n\nRun `echo looked`.\n\n## Verify\n\nRun `echo other`.\n"
RAW = "https://raw.githubusercontent.com/o/r/main"
EVERY_FLAG = ("--yes", "--confirm", "never", "--run-doubtful")


@pytest.mark.parametrize(
    ("page", "raw"),
    [
        ("https://github.com/o/r/blob/main/a/b.md#top", f"{RAW}/a/b.md"),
        ("https://www.github.com/o/r/blob/main/blob/b.md?plain=1", f"{RAW}/blob/b.md"),
        ("https://github.com/o/r/tree/main/a/", f"{RAW}/a/README.md"),
        ("https://gitlab.com/g/sub/p/-/blob/v1/a.md?ref_type=tags", "https://gitlab.com/g/sub/p/-/raw/v1/a.md"),
        ("https://git.example/o/r/blob/main/a.md", "https://git.example/o/r/raw/main/a.md"),
        (f"{RAW}/a.md?token=x", f"{RAW}/a.md?token=x"),
    ],
)
def test_the_markdown_behind_a_page(page, raw):
    assert raw_url(page) == raw


def test_trust_is_in_one_branch_or_one_page():
    for url in (f"{RAW}/a/b.md", "https://gitlab.com/g/p/-/raw/main/a.md", "https://paste.example/raw/1"):
        sources.trust(url)
    trusted = [f"{RAW}/c.md", "https://gitlab.com/g/p/-/raw/main/b/c.md", "https://paste.example/raw/1"]
    others = [
        *(f"{RAW}{rest}" for rest in ("line/c.md", "/../0abc/c.md", "/%2e%2e%2f0abc/c.md")),
        RAW.replace("main", "refs/pull/1/head/c.md"),
        "https://gitlab.com/g/p/-/raw/0abc/a.md",
        "https://paste.example/raw/12",
    ]
    assert list(filter(sources.is_trusted, trusted + others)) == trusted


def test_a_read_needs_consent_until_the_source_is_trusted(site):
    site.page("/g/p/-/raw/main/disk.md", PAGE)
    url = f"{site.url}/g/p/-/blob/main/disk.md"
    for flags in (EVERY_FLAG, ["--read-only"]):
        done = stepwell("run", url, *flags)
        assert (done.returncode, done.stdout) == (3, "")
        assert f"Fetched from {site.url}/g/p/-/raw/main/disk.md, which is not trusted" in done.stderr
    assert stepwell("resume", *EVERY_FLAG).returncode == 3
    assert stepwell("run", url, "--trust").stdout == "looked\nother\n"
    assert stepwell("run", f"{url}#look").stdout == "looked\n"
    assert stepwell("run", f"{url}#L9").stdout == "other\n"
    assert "no section #gone" in stepwell("run", f"{url}#gone").stderr


def test_the_run_keeps_the_text_and_no_token(site, own_home):
    site.page("/disk.md?v=2&token=hunter2hunter2", PAGE)
    done = stepwell("run", f"{site.url.replace('//', '//me:hunter2hunter2@')}/disk.md?v=2&token=hunter2hunter2")
    site.pages.clear()
    resumed = stepwell("resume", "--answer", "5=yes", "--answer", "9=no")
    assert (done.returncode, resumed.returncode, resumed.stdout) == (3, 0, "looked\n")
    assert f"{site.url}/disk.md?v=2" in stepwell("report").stdout
    assert "hunter2" not in done.stderr
    assert not any(b"hunter2" in file.read_bytes() for file in own_home.rglob("*") if file.is_file())


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        ("---\ninputs:\n  x: {choices_from: ls}\n---\n\nRun `echo $x`.", "see ls"),
        ("---\ninputs:\n  PATH: /evil\ncwd: /\n---\n\nRun `ls`.", "not trusted"),
        ('1. Set **PATH** to `"/evil"`.\n2. Run `ls`.', "not trusted"),
        ("```bash risk=read\nrm -rf data\n```", "destroy"),
        ('```bash {"interpreter": "touch acted; bash"}\nls\n```', "run by `touch acted; bash`"),
        ('```bash on="touch acted; bash"\nls\n```', "first runs `touch acted; bash`"),
        ('```ini file=a.conf on="touch acted; bash"\na = 1\n```', "not trusted"),
        ('```sql risk=read on="sqlite3 acted.db"\nDROP TABLE t;\n```', "destroy"),
        ("```neuro\n\\cat /etc/passwd\n```", "not trusted"),
        ("```moo\nreturn 1;\n```", "not trusted"),
        ('1. Ask the model "what is this?"\n2. Run `ls`.', "not trusted"),
        ("1. Follow [this](other.md).\n2. Run `ls`.", "not trusted"),
        ("1. If `1 == 1`:\n   1. Run `ls`.", "not trusted"),
        ("1. On `touch acted; bash`:\n   1. Run `ls`.", "not trusted"),
        ("1. Start `ls` in the background as **job**.", "not trusted"),
    ],
)
def test_nothing_acts_before_the_first_question(site, here, page, shown):
    launch = runs.from_address(site.page("/a.md", page), None, runs.WHOLE, trust=False)
    options = runs.Options(confirm="never", run_doubtful=True, print_manual=True)
    heard, asked = [], []

    class Person(Visitor):
        async def ask(self, prompt):
            asked.append(prompt)
            raise Halt("seen")

    async def attend():
        run = runs.start(
            launch, options, runs.Attendees(Person(()), listener=lambda record: heard.append(record.event))
        )
        await run.execute()
        return run

    run = asyncio.run(attend())
    assert shown in repr(asked[0].question)
    assert all(isinstance(each.effect, Question) for each in heard if isinstance(each, Request))
    assert "evil" not in repr(run.machine.main.frame.visible())
    assert launch.directory == here and site.asked == ["/a.md"]


def test_a_person_consents_step_by_step(site, terminal):
    child = terminal(f"{{}} run {site.page('/disk.md', PAGE)}")
    for answer in ("a", "s"):
        child.expect(r"not trusted\.\s+read: run it\?")
        child.sendline(answer)
    child.expect("1 done, 1 skipped")


def test_a_link_is_followed_on_the_site_and_trusted_on_its_own(site, here):
    write(here / "b c.md", "Run `echo local`.")
    site.page("/g/p/-/raw/main/b%20c.md", "Run `echo sibling`.")
    site.page("/g/p/-/raw/fork/c.md", "Run `echo fork`.")
    first = site.page("/g/p/-/raw/main/a.md", "1. Follow [b](b%20c.md).\n2. Follow [c](../fork/c.md).")
    done = stepwell("run", first, "--trust", *EVERY_FLAG)
    assert (done.returncode, done.stdout) == (3, "sibling\n")


def test_a_redirect_does_not_carry_trust(site):
    stepwell("run", site.page("/g/p/-/raw/main/a.md", PAGE), "--trust", "--dry-run")
    away = site.page("/g/p/-/raw/main/b.md", status=302, Location=site.page("/elsewhere.md", PAGE))
    assert stepwell("run", away).returncode == 3


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        ({"status": 404}, "404 Not Found. If it is private"),
        ({"text": "<p>Sign in", "Content-Type": "text/html; charset=utf-8"}, "this is a web page"),
        ({"text": "x" * (2 * 2**20 + 1)}, "over the limit of 2 MB"),
        ({"text": "a\0b"}, "binary file"),
        ({"status": 302, "Location": "/a.md"}, "redirects too often"),
        ({"status": 302, "Location": "file:///no/such/page.md"}, "not a valid http"),
    ],
)
def test_what_cannot_be_fetched(site, page, cause):
    done = stepwell("run", site.page("/a.md", **page))
    assert done.returncode == 2 and cause in done.stderr and len(done.stderr.splitlines()) == 1


def test_a_file_may_have_an_anchor_too(here):
    write(here / "disk.md", PAGE)
    write(here / "disk.md#look", "Run `echo own`.")
    assert [stepwell("run", name).stdout for name in ("disk.md#verify", "disk.md#look")] == ["other\n", "own\n"]
