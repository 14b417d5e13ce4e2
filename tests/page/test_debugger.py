"""The page in Chromium, against a server that runs real commands."""

import json
import re
import subprocess
from textwrap import dedent

import pytest
from playwright.sync_api import expect

from tests.page.rig import Tab
from tests.support import need

COUNTING = """
    # Counting

    ## First

    1. Set **total** to `1`.
    2. For each **n** in `[1, 2, 3]`:
       - Follow [Double](#double) with **x** = `total` and save as **total**.
    3. Remember **total**.
    4. Say "The total is $total.".

    ## Double

    1. Run `echo "doubling $x"`.
    2. Return `x * 2`.
"""
UNTIL_GO = "until [ -e {0}.go ]; do sleep 0.05; done"


def test_from_the_printed_link_to_a_finished_run(tab):
    page = tab.page
    tab.write(
        "greet.md",
        """
        ---
        inputs:
          who: {description: Whom to greet}
          api_token: {secret: true}
        ---
        # Greet

        1. Run `echo "hello $who, ${#api_token}"`.
        2. Ask "Which ticket?" and save as **ticket**.
        3. Say "Filed as $ticket.".
        """,
    )
    tab.home()
    assert "token" not in page.url
    page.get_by_label("Find a runbook").fill("GREE")
    page.keyboard.press("Enter")
    page.get_by_label("Whom to greet").fill("the world")
    page.get_by_label("api_token").fill("hunter2hunter2")
    assert "hunter2" not in page.evaluate("JSON.stringify([{...sessionStorage}, {...localStorage}])")
    page.reload()
    expect(page.get_by_label("Whom to greet")).to_have_value("the world")
    page.get_by_label("api_token").fill("hunter2hunter2")
    page.keyboard.press("Enter")

    tab.press("F5")
    page.get_by_label("Which ticket?").fill("OPS-7")
    page.reload()
    expect(page.get_by_label("Which ticket?")).to_be_focused()
    page.keyboard.press("Enter")
    expect(tab.status).to_have_text("Completed")
    expect(tab.outputs).to_contain_text(re.compile("hello the world, 14.*Filed as OPS-7", re.S))
    expect(page.locator(".completed-line")).to_have_count(3)

    page.locator(".brand").click()
    page.locator(".runs a", has_text="Greet").click()
    expect(tab.outputs).to_contain_text("Filed as OPS-7")


def test_the_keys_step_and_the_panels_follow(tab):
    page = tab.page
    tab.start("stepping.md", COUNTING)
    tab.press("F10", until="first:step_1")
    tab.press("F10", until="first:step_2")
    expect(tab.line(5)).to_contain_class("completed-line")
    expect(tab.line(6)).to_contain_class("current-line")
    expect(tab.line(6).locator(".execution-pointer")).to_be_visible()
    tab.press("F11", until="first:step_3")
    tab.press("F11", until="double:step_1")
    expect(page.locator(".frame-head strong")).to_have_text(["double", "first", "main"])
    expect(page.locator(".loop")).to_contain_text("round 1 of 3")
    expect(tab.line(7)).to_contain_class("calling-line")
    tab.press("Shift+F11")
    expect(tab.variable("total").locator(".value")).to_have_text("2")

    tab.set_breakpoint(9)
    tab.press("F5", until="first:step_5")
    expect(page.locator(".memory-view .variable")).to_contain_text("total8")
    tab.type_in_console("total + 1")
    expect(page.locator(".output.typed pre")).to_have_text("9")
    tab.type_in_console("!echo shell sees $total; exit_with() { return 3; }; exit_with")
    expect(page.locator(".output").last).to_contain_text(re.compile("exit 3.*shell sees 8"))

    expect(page.locator(".entry").last).to_contain_text("shell sees")
    before = [page.locator(part).text_content() for part in (".code-panel", ".facts", ".timeline")]
    page.reload()
    for part, text in zip((".code-panel", ".facts", ".timeline"), before, strict=True):
        expect(page.locator(part)).to_have_text(text)
    expect(tab.outputs).to_contain_text(re.compile("doubling 1.*doubling 4.*shell sees 8", re.S))
    expect(tab.line(13)).to_contain_class("completed-line")

    tab.button("Reset").click()
    page.get_by_role("dialog").get_by_role("button", name="Reset").click()
    tab.stands_at("main:start")
    expect(tab.line(9)).to_contain_class("breakpoint-line")
    expect(page.locator(".completed-line")).to_have_count(0)


def test_conditions_edits_jumps_and_the_past(tab):
    page = tab.page
    tab.start("editing.md", COUNTING)
    tab.button("Breakpoint at line 14").press("Shift+Enter")
    page.get_by_label("Stop here only if").fill("x ==")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_have_text(re.compile("^(?!condition:).*syntax"))
    page.get_by_label("Stop here only if").fill("x == 4")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_have_count(0)
    tab.press("F5", until="double:step_2")

    tab.button("Edit x").click()
    page.get_by_label("Value").fill("many")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("number")
    page.get_by_label("Value").fill("9007199254740993")
    page.keyboard.press("Enter")
    expect(tab.variable("x")).to_have_text("x9007199254740993number")

    page.locator(".entry", has_text="doubling").first.click()
    page.reload()
    expect(tab.banner).to_contain_text("Nothing that the run did to the world has been undone")
    expect(tab.variable("x")).to_have_text("x1number")
    expect(tab.button("Continue (F5)")).to_be_disabled()
    page.keyboard.press("Escape")
    tab.stands_at("double:step_2")
    tab.button("Step Back").click()
    expect(tab.line(13)).to_contain_class("current-line")
    page.get_by_role("button", name="Back to the present").click()
    tab.stands_at("double:step_2")

    tab.set_breakpoint(8)
    tab.press("F5", until="first:step_4")
    tab.button("Breakpoint at line 9").click(button="right")
    tab.button("Jump here").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    tab.press("F5")
    expect(tab.outputs).to_contain_text("The total is 18014398509481986.")
    expect(page.locator(".memory-view")).to_contain_text("Nothing is remembered")


def test_output_streams_and_tasks_can_be_stopped(tab):
    page = tab.page
    tab.start(
        "slow.md",
        f"""
        1. Start `sleep 600` in the background as **sleeper**.
        2. Run `seq 100000; {UNTIL_GO.format("slow")}`.
        3. Run `printf 'early\\033[31m bird\\033[0m\\n1%%\\r99%%'; sleep 600`.
        """,
        confirm="never",
    )
    tab.press("F5")
    expect(tab.outputs).to_contain_text("99999\n100000")
    page.keyboard.press("F6")
    expect(tab.status).to_have_text("Paused")
    tab.button("This is a part. Show all").click()
    expect(page.locator(".whole")).to_contain_text(re.compile(r"^1\n2\n3\n"))
    page.keyboard.press("Escape")
    tab.button("Kill sleeper").click()
    tab.button("Kill").click()
    expect(page.get_by_role("dialog")).to_have_count(0)

    tab.write("slow.go", "")
    tab.press("F5")
    expect(page.locator(".output pre").last).to_have_text("early bird\n99%")
    expect(page.locator(".task-view strong")).to_have_text(["main"])
    tab.button("Interrupt").click()
    expect(tab.prompt).to_contain_text("It may have run")


def test_every_way_out_of_a_failure(tab):
    page = tab.page
    tab.start(
        "failing.md",
        """
        1. Run `cat absent-1`.
        2. Run `cat absent-2`.
        3. Run `cat absent-3` and save as **third**.
        4. Run `cat absent-4`.
        5. Run `cat absent-5`.
        """,
    )

    def fails_at(number):
        tab.press("F5")
        expect(tab.prompt).to_contain_text(f"cat: absent-{number}")
        expect(tab.line(number)).to_contain_class("failed-line")

    fails_at(1)
    tab.write("absent-1", "it is there now")
    tab.button("Retry").click()
    fails_at(2)
    tab.button("Edit…").click()
    tab.prompt.get_by_role("textbox").fill("echo mended in place")
    tab.prompt.get_by_role("textbox").press("Control+Enter")
    fails_at(3)
    tab.button("Type its result…").click()
    tab.prompt.get_by_role("textbox").fill("by hand")
    page.keyboard.press("Control+Enter")
    fails_at(4)
    tab.button("Skip").click()
    fails_at(5)
    expect(tab.variable("third")).to_contain_text("by hand")
    expect(tab.line(4)).to_contain_class("failed-line")
    expect(page.locator(".output pre")).to_contain_text(["it is there now", "mended in place"])
    tab.button("Abort").click()
    expect(tab.status).to_have_text("Aborted")

    tab.write("absent-5", "the last one")
    tab.button("Resume…").click()
    tab.button("Resume paused").click()
    tab.button("Retry").click()
    expect(tab.status).to_have_text("Completed")
    expect(tab.outputs).to_contain_text("the last one")


def test_a_fence_shows_which_of_its_commands_ran(tab):
    tab.start("fence.md", "```bash\necho one\nfalse\necho three\n```")
    tab.press("F5")
    expect(tab.line(3).locator(".execution-pointer")).to_be_visible()
    expect(tab.line(2)).to_contain_class("completed-line")
    tab.button("Skip").click()
    for line, mark in {4: "skipped-line", 3: "failed-line", 2: "completed-line"}.items():
        expect(tab.line(line)).to_contain_class(mark)


def test_consent_shows_all_of_a_command_and_nothing_gives_it_by_accident(tab):
    page, folder = tab.page, tab.server.folder
    for name in ("doomed", "spared"):
        tab.write(name, "")
    disguise = "doomed\x1b[2K\r\u202e\xa0\U000e0041" + "\n" * 80 + "end"
    tab.start("consent.md", "1. Run `rm -rf doomed <also>`.\n2. Run `rm -rf spared`.", inputs={"also": disguise})
    tab.press("F5")
    command = tab.prompt.locator(".command")
    expect(command).to_contain_text(r"\x1b[2K\r\u202e\xa0")
    expect(command).to_contain_text("79 blank lines")
    assert command.text_content().isascii()
    expect(tab.prompt).to_be_focused()
    for key in ("Enter", "Space", "F5", "F10"):
        page.keyboard.press(key)
    tab.type_in_console("!ls doomed")
    expect(page.locator(".output pre")).to_have_text("doomed")

    tab.button("Run it").click()
    expect(command).to_have_text("rm -rf spared")
    expect(tab.button("Run it")).to_be_enabled()
    tab.button("Run it").dispatch_event("click", {"detail": 2})  # the late half of a double click
    tab.button("Skip").click()
    expect(tab.status).to_have_text("Completed")
    assert [(folder / name).exists() for name in ("doomed", "spared")] == [False, True]


def test_a_held_key_takes_one_step(tab):
    tab.start("held.md", '1. Say "one".\n2. Say "two".\n3. Say "three".')
    tab.page.keyboard.down("F10")
    tab.stands_at("main:step_1")
    tab.page.keyboard.down("F10")
    tab.type_in_console("1 + 1")
    expect(tab.page.locator(".output")).to_have_text(["1 + 12"])
    tab.stands_at("main:step_1")
    tab.page.keyboard.up("F10")


def test_text_never_becomes_markup(tab):
    page = tab.page
    markup = "<img src=/static/icon.svg id=smuggled>"
    tab.start(
        "<b id=smuggled>.md",
        f"""
        # {markup}

        <script id=smuggled>document.title = 1</script>

        [a link](javascript:alert(1)) ![a picture](/static/icon.svg) [out](https://example.invalid/)

        1. Run `echo '{markup}'` and save as **found**.
        2. Remember **found**.
        3. Run `echo "$found"; false`.
        """,
    )
    tab.press("F5")
    for part in (".prompt", ".code-panel", ".stack-view", ".memory-view", ".heap-view", ".timeline"):
        expect(page.locator(part)).to_contain_text(markup)
    assert page.locator("#smuggled, main img").count() == 0
    assert [link.get_attribute("href") for link in page.locator(".code-panel a").all()] == ["https://example.invalid/"]


def test_a_step_for_another_machine_asks_where_and_says_where_it_ran(tab):
    tab.start("elsewhere.md", 'On the database server, run:\n\n```bash\necho "on $SIDE"\n```', inputs={"SIDE": "far"})
    tab.press("F5")
    expect(tab.prompt).to_contain_text("Which machine?")
    tab.prompt.get_by_role("textbox").fill("env bash")
    tab.page.keyboard.press("Enter")
    expect(tab.status).to_have_text("Completed")
    for part in (tab.line(4), tab.page.locator(".entry.success"), tab.page.locator(".output", has_text="on far")):
        expect(part.locator(".where")).to_contain_text("env bash")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("sum.moo", "x = 0;\nfor i in [1..3]\n  x = x + i;\nendfor\nreturn x;"),
        ("sum.neuro", "%% a comment\n\\set[x=1]\n\\set[x=6]\n\n\\echo ${x}"),
    ],
)
def test_scripts_are_debugged_by_line(tab, name, text):
    tab.start(name, text)
    expect(tab.page.locator(".as-keyword").first).to_be_visible()
    tab.set_breakpoint(5)
    tab.press("F5")
    expect(tab.line(5)).to_contain_class("current-line")
    expect(tab.line(3)).to_contain_class("completed-line")
    expect(tab.variable("x").locator(".value")).to_have_text("6")


def test_a_called_runbook_is_shown_while_the_run_is_in_it(tab):
    tab.write("callee.md", '# Callee\n\n1. Say "first".\n2. Say "second".')
    tab.start("caller.md", '# Caller\n\n1. Follow [it](callee.md).\n2. Say "back".')
    tab.press("F11", until="main:step_1")
    tab.press("F11")
    expect(tab.page.locator(".current-line")).to_contain_text("first")
    tab.set_breakpoint(4)
    tab.press("F5")
    expect(tab.page.locator(".current-line")).to_contain_text("second")
    tab.button("caller.md").click()
    expect(tab.line(3)).to_contain_class("calling-line")
    expect(tab.line(4)).not_to_contain_class("breakpoint-line")


def test_pasted_markdown_and_a_program_without_its_text(tab, server):
    tab.home()
    tab.page.get_by_text("Paste a runbook").click()
    tab.page.get_by_label("Markdown").fill(dedent(COUNTING).lstrip())
    tab.button("Read it").click()
    tab.button("Start paused").click()
    tab.set_breakpoint(13)
    tab.press("F5", until="double:step_1")

    tab.write("planned.md", COUNTING)
    program = json.loads(server.command("plan", "--json", "planned.md").stdout)
    (server.folder / "planned.md").unlink()
    tab.visit(run=tab.post("start", program=program)["execution_id"])
    tab.stands_at("main:start")
    tab.set_breakpoint(13)
    tab.press("F5")
    expect(tab.page.locator(".current-line")).to_contain_text('echo "doubling $x"')


def test_a_long_run_opens_with_all_its_marks_and_a_bounded_timeline(tab):
    page = tab.page
    tab.write("long.moo", "x = 0;\nfor i in [1..3000]\n  x = x + i;\nendfor\nreturn x;")
    run = tab.post("start", file="long.moo")["execution_id"]
    tab.post("step", execution_id=run, command="continue")
    tab.visit(run=run)
    expect(page.locator(".entry").last).to_contain_text("The run completed")
    expect(tab.line(1)).to_contain_class("completed-line")
    expect(page.locator(".entry")).to_have_count(300)
    tab.button("Show earlier").click()
    expect(page.locator(".entry").nth(700)).to_be_attached()


def test_dark_light_and_narrow(tab):
    page = tab.page
    tab.start("looks.md", f"Run `rm -rf {'long-name-' * 20}`.")
    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light
    tab.button("Light or dark").click()
    page.reload()
    tab.press("F5")
    assert page.evaluate(background) == light

    page.set_viewport_size({"width": 360, "height": 640})
    for name, part in {"State": ".stack-view", "Output": ".heap-view", "Program": ".current-line"}.items():
        tab.button(name).click()
        expect(page.locator(part)).to_be_in_viewport()
        expect(tab.button("Run it")).to_be_in_viewport()
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_teammate_signs_in_and_watches(tab, browser, server):
    token = server.add_user("watcher")
    tab.start("shared.md", COUNTING)
    other = Tab(browser.new_context(), server, token)
    other.page.goto(tab.page.url)
    other.page.get_by_label("Token").fill("wrong")
    other.button("Sign in").click()
    expect(other.page.get_by_role("alert")).to_contain_text("does not know that token")
    other.page.get_by_label("Token").fill(token)
    other.button("Sign in").click()
    expect(other.page.get_by_role("alert")).to_contain_text("There is no such run")

    tab.button("Share").click()
    with tab.page.expect_response("**/share?"):
        tab.page.get_by_label("watcher").select_option("watch")
    tab.button("Close").click()
    tab.press("F10")
    expect(other.line(5)).to_contain_class("current-line")
    expect(other.button("Continue (F5)")).to_be_disabled()
    assert other.faults == []
    other.page.context.close()


def test_the_page_outlives_its_server_and_takes_a_repair_and_advice(tab, server, model):
    tab.write("needed.txt", "restored from git")
    for words in ("init", "add needed.txt", "-c user.name=t -c user.email=t@example.invalid commit -m t"):
        subprocess.run([need("git"), *words.split()], cwd=server.folder, check=True, capture_output=True)
    (server.folder / "needed.txt").unlink()
    secret = {"api_token": "hunter2hunter2"}
    tab.start(
        "repair.md",
        '1. Run `seq 20000; echo "$api_token"`.\n2. Run `cat needed.txt`.\n3. Run `true $api_token`.',
        inputs=secret,
    )
    tab.set_breakpoint(2)
    tab.press("F5", until="main:step_2")

    server.crash()
    expect(tab.banner).to_contain_text("does not answer")
    server.restart()
    tab.press("F10")
    tab.page.get_by_role("dialog").get_by_label("api_token").fill(secret["api_token"])
    tab.button("Resume paused").click()
    expect(tab.page.get_by_role("dialog")).to_have_count(0)
    tab.press("F10")
    model.will_say("The file is gone.")
    tab.button("Explain").click()
    expect(tab.prompt).to_contain_text("The file is gone.")
    expect(tab.page.locator(".token-usage")).to_contain_text("total1,200cost$0.0045")
    tab.button("Repair from git").click()
    tab.stands_at("main:step_3")
    expect(tab.page.locator(".output.command pre").last).to_have_text("restored from git")
    expect(tab.page.locator(".output", has_text="20000\n[secret:api_token]")).to_have_count(1)
