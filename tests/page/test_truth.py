"""What the page shows is what happened."""

import re
import subprocess

from playwright.sync_api import expect

from tests.host.sshd import sshd  # noqa: F401
from tests.page.rig import Tab
from tests.support import STEPWELL


def test_the_timeline_shows_each_entrys_own_variables_and_says_when(tab):
    tab.start("moments.md", '1. Set **a** to `1`.\n2. Ask "Who?" and save as **who**.\n3. Set **a** to `4`.')
    tab.press("F10", until="main:step_1")
    tab.press("F10", until="main:step_2")
    tab.post("variable", execution_id=tab.run, name="a", value=2)
    tab.type_in_console("!a=3")
    expect(tab.variable("a").locator(".value")).to_have_text("3")
    tab.press("F5")
    tab.page.get_by_label("Who?").fill("ann")
    tab.page.keyboard.press("Enter")
    expect(tab.status).to_have_text("Completed")
    for entry, name, value, when in (
        ("Set a to 1", "a", "1", "after main:step_1"),
        ("set a = 2", "a", "2", "after main:step_1"),
        ("evaluated a=3", "a", "3", "after main:step_1"),
        ("answered ann", "who", "ann", "during main:step_2"),
    ):
        tab.entry(entry).click()
        expect(tab.variable(name).locator(".value")).to_have_text(value)
        expect(tab.banner).to_contain_text(when)
    tab.button("Later").click()
    expect(tab.banner).to_contain_text("before main:step_3")
    expect(tab.variable("a").locator(".value")).to_have_text("3")
    tab.set_breakpoint(1)
    tab.button("Last breakpoint").click()
    expect(tab.banner).to_contain_text("before main:step_1")
    tab.entry("set a = 2").click()
    expect(tab.banner).to_contain_text("after")
    tab.type_in_console("a * 10")
    expect(tab.page.locator(".output.typed pre")).to_have_text("20")


def test_only_what_ran_as_written_is_ticked(tab):
    steps = ["If `1 > 2`, run `echo never`.", "Run `cat gone-1`.", "Run `cat gone-2` and save as **x**."]
    tab.start("ticks.md", "".join(f"1. {step}\n" for step in [*steps, "If `1 < 2`, run `echo taken`."]))
    tab.press("F5")
    tab.button("Retry").click()
    expect(tab.page.locator(".entry.failed")).to_have_count(2)
    for button, text in (("Edit…", "echo mended"), ("Type its result…", "by hand")):
        tab.button(button).click()
        tab.prompt.get_by_role("textbox").fill(text)
        tab.page.keyboard.press("Control+Enter")
        tab.press("F5")
    expect(tab.status).to_have_text("Completed")
    marks = {
        "success": ["echo taken"],
        "failed": ["cat gone-1", "cat gone-1", "cat gone-2"],
        "edited": ["echo mended"],
        "manual": ["cat gone-2"],
    }
    for mark, texts in marks.items():
        expect(tab.page.locator(f".entry.{mark} .words")).to_have_text(texts)
    for line, mark in enumerate(("skipped-line", "amended-line", "amended-line", "completed-line"), 1):
        expect(tab.line(line)).to_contain_class(mark)


def test_files_of_one_name_keep_their_own_marks(tab, server):
    for folder in ("db", "web"):
        (server.folder / folder).mkdir()
    tab.write("db/README.md", '1. Say "db".\n2. Follow [web](../web/README.md).\n3. Say "db again".')
    tab.write("web/README.md", '1. Say "web".\n2. Say "web again".\n3. Say "web at last".')
    tab.start("db/README.md")
    tab.set_breakpoint(2)
    tab.set_breakpoint(3)
    tab.press("F5", until="main:step_2")
    tab.press("F11")
    expect(tab.page.locator(".files-open button")).to_have_text(["db/README.md", "web/README.md"])
    expect(tab.page.locator(".current-line")).to_contain_text('"web"')
    expect(tab.page.locator(".breakpoint-line, .completed-line")).to_have_count(0)
    tab.press("F5")
    expect(tab.page.locator(".current-line")).to_contain_text("db again")


def test_an_array_stays_one_and_a_shadowed_variable_looks_it(tab):
    tab.start(
        "arrays.md",
        """
        ## First

        1. Run `hosts=(a b)`.
        2. Set **who** to `"outer"`.
        3. Follow [Inner](#inner) with **who** = `"inner"`.

        ## Inner

        1. Run `printf '<%s>' "${hosts[@]}"`.
        """,
    )
    tab.set_breakpoint(9)
    tab.press("F5", until="inner:step_1")
    expect(tab.page.locator(".variable.shadowed .value")).to_have_text(["outer"])
    tab.button("Edit hosts").click()
    tab.page.get_by_label("Value").fill("""["x y", "it's", "$(z)"]""")
    tab.page.keyboard.press("Enter")
    expect(tab.variable("hosts")).to_contain_text("x y")
    tab.press("F5")
    expect(tab.page.locator(".output pre").last).to_have_text("<x y><it's><$(z)>")


def test_a_fork_can_be_stepped_into(tab):
    tab.start("fork.moo", "fork (0)\n  x = 1;\nendfork\nsuspend(0);\nreturn 2;")
    for key, line in (("F11", 1), ("F11", 4), ("F10", 2)):
        tab.press(key, until=f"moo:{line}")
        expect(tab.line(line)).to_contain_class("current-line")


def test_reset_says_that_the_file_has_changed_and_a_share_stays_with_its_run(tab, server):
    server.add_user("guest")
    tab.start("changing.md", 'Say "old text".')
    tab.post("share", execution_id=tab.run, user="guest", access="watch")
    tab.write("changing.md", 'Say "new text".')
    tab.button("Reset").click()
    expect(tab.page.get_by_role("dialog")).to_contain_text("The file has changed")
    tab.page.get_by_role("dialog").get_by_role("button", name="Reset").click()
    expect(tab.line(1)).to_contain_text("new text")
    successor = tab.page.url.rpartition("=")[2]

    tab.visit(run=tab.run)
    expect(tab.banner).to_contain_text("was reset")
    tab.button("Share").click()
    for access, shares in (("drive", ["drive", "watch"]), ("none", [None, None])):
        with tab.page.expect_response("**/share?"):
            tab.page.get_by_label("guest").select_option(access)
        assert [tab.get(f"runs/{run}/state")["run"]["shares"].get("guest") for run in (tab.run, successor)] == shares
    tab.button("Close").click()


def test_a_run_of_the_command_line_can_be_shared_and_its_report_saved(tab, server):
    tab.write("outside.md", "Run `echo began; sleep 600`.")
    command = [*STEPWELL, "run", "outside.md", "--yes"]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=server.folder, env=server.environment, **streams) as process:
        try:
            process.stdout.readline()
            tab.visit(run=tab.get("runs")["runs"][0]["id"])
            expect(tab.banner).to_contain_text("Another process")
            expect(tab.button("Share")).to_be_visible()
            expect(tab.page.locator(".output pre")).to_have_text("began")
            tab.button("Notes").click()
            tab.page.get_by_label("Note", exact=True).fill("It <b>hangs</b>")
            tab.page.keyboard.press("Enter")
            expect(tab.page.locator("dialog")).to_contain_text("It <b>hangs</b>")
            tab.page.keyboard.press("Escape")
            tab.button("Report").click()
            with tab.page.expect_download() as saving:
                tab.button("Markdown").click()
            assert re.fullmatch(r"stepwell-\w+\.md", saving.value.suggested_filename)
            assert all(part in saving.value.path().read_text() for part in ("echo began", "noted: It"))
        finally:
            process.terminate()


def test_over_ssh_an_interrupt_and_a_crash_invent_nothing_and_every_page_recovers(tab, server, sshd):  # noqa: F811
    fence = '```bash\necho "far: $(printenv FAR)"; sleep 600\n```'
    tab.start("far.md", f"On the database server, run:\n\n{fence}", confirm="never")
    tab.press("F5")
    expect(tab.prompt).to_contain_text("Which machine?")
    tab.prompt.get_by_role("textbox").fill(sshd.opener)
    tab.button("Run it there").click()
    attempts = tab.page.locator(".output.command", has=tab.page.locator("pre", has_text="far: yes"))
    expect(attempts.locator(".where")).to_contain_text("ssh -F")
    tab.button("Interrupt").click()
    expect(tab.prompt).to_contain_text("It may have run")
    tab.button("Retry").click()
    expect(attempts).to_have_count(2)

    other = Tab(tab.page.context.browser.new_context(), server)
    other.home()
    server.crash()
    other.visit(file="far.md")
    expect(other.page.get_by_role("alert")).to_contain_text("does not answer")
    server.restart()
    expect(other.button("Start paused")).to_be_visible()
    other.page.context.close()

    expect(tab.status).to_have_text("Stopped")
    tab.press("F10")
    expect(tab.prompt).to_contain_text("may have run")
    expect(attempts.locator(".tag.failed")).to_have_text(["stopped", "stopped"])
