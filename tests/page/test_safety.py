"""Nothing runs that the page did not show, and nothing typed into it leaks."""

import re

from playwright.sync_api import expect

from tests.page.rig import Tab

LOOP = """
    1. For each **n** in `[1, 2, 3, 4]`:
       - Run `echo "round $n"`.
    2. Say "the end".
"""


def test_a_pasted_page_is_shown_first_and_asks_before_a_change(tab, server):
    tab.home()
    tab.page.get_by_text("Paste a runbook").click()
    tab.page.get_by_label("Markdown").fill("Run `touch pasted-made`.")
    tab.button("Read it").click()
    expect(tab.page.locator(".start form")).to_contain_text("1 change")
    assert "pasted-made" not in tab.stored()
    tab.button("Start paused").click()
    tab.press("F5")
    expect(tab.prompt).to_contain_text("touch pasted-made")
    assert not (server.folder / "pasted-made").exists()


def test_the_start_form_shows_the_values_that_the_run_then_takes(tab, server):
    inputs = "cluster: {default: staging}, REGION: {default: north}, size: {default: small}"
    tab.write("origins.md", f"---\ninputs: {{{inputs}}}\n---\nRun `echo $cluster $REGION $size`.")
    tab.visit(file="origins.md")
    origins = tab.page.locator(".origin")
    expect(origins.first).to_have_text("Will use staging, the runbook's default.")
    assert server.command("memory", "set", "origins.md", "cluster", "production").returncode == 0
    tab.button("Start paused").click()
    expect(tab.page.get_by_role("alert")).to_contain_text("nothing was started")
    expect(origins).to_have_text(
        [
            "Will use production, remembered from an earlier run, and not the default staging.",
            "Will use south, from the server's environment, and not the default north.",
            "Will use small, the runbook's default.",
        ]
    )
    tab.button("Start paused").click()
    tab.press("F5")
    expect(tab.page.locator(".output pre").last).to_have_text("production south small")


def test_on_a_slow_network_a_double_start_makes_one_run_and_the_past_runs_nothing(own_tab):
    tab, page = own_tab, own_tab.page
    tab.write("slow-loop.md", LOOP)
    tab.visit(file="slow-loop.md")
    tab.button("Start paused").wait_for()
    tab.delay(100)
    tab.button("Start paused").evaluate("button => { button.click(); button.click(); }")
    tab.set_breakpoint(2)
    for done in ("1", "2", "3"):
        tab.press("F5")
        expect(tab.variable("n").locator(".value")).to_have_text(done)
    (run,) = (run["id"] for run in tab.get("runs")["runs"] if run["file"] == "slow-loop.md")

    def twice(leave):
        expect(tab.banner).to_contain_text("before main:step_2")
        leave()
        tab.stands_at("main:step_2")
        assert len(tab.get(f"runs/{run}/state")["state"]["heap"]["tool_outputs"]) == 2

    for go_back in (tab.button("Step Back").click, lambda: tab.post("step", execution_id=run, command="step_back")):
        go_back()
        twice(lambda: [page.keyboard.press("Escape") for _ in range(2)])
        go_back()
        twice(page.get_by_role("button", name="Back to the present").dblclick)


def test_a_move_from_a_page_that_is_behind_is_refused(own_tab):
    tab, held = own_tab, []
    tab.start("behind.md", LOOP)
    tab.set_breakpoint(2)
    tab.press("F5", until="main:step_2")
    tab.page.route("**/execute/step*", lambda route: held.append(route))
    with tab.page.expect_request("**/execute/step*"):
        tab.press("F5")
    tab.post("step", execution_id=tab.run, command="continue")  # a round later, at the same address
    expect(tab.variable("n").locator(".value")).to_have_text("2")
    held[0].continue_()
    expect(tab.page.get_by_role("alert")).to_have_text("The run has moved since you last saw it, so nothing was done")
    expect(tab.page.locator(".output.command")).to_have_count(1)


def test_the_retry_of_a_destroy_looks_like_one_and_takes_no_double_click(tab):
    tab.start("retry.md", "Run `rm -r never-there`.")
    tab.press("F5")
    tab.button("Run it").click()
    again = tab.button("Run it again")
    expect(again).to_contain_class("danger")
    expect(tab.prompt.locator(".risk-destroy")).to_be_visible()
    expect(again).to_be_enabled()
    again.dispatch_event("click", {"detail": 2})
    tab.button("Skip").click()
    expect(tab.status).to_have_text("Completed")
    expect(tab.page.locator(".output.command")).to_have_count(1)


def test_no_secret_stays_in_the_page_or_the_browser_unless_it_is_revealed(tab, server):
    page = tab.page
    tab.write(
        "leaky.md", "---\ninputs: {dsn: {}}\n---\n1. Run `cat no-token` and save as **api_token**.\n2. Run `true`."
    )
    tab.visit(file="leaky.md")
    page.get_by_label("dsn").first.fill("postgres://app:hunter2-in-a-url@db/app")
    tab.button("Start paused").click()
    tab.press("F5")
    tab.button("Type its result…").click()
    tab.prompt.locator("input[type=password]").fill("hunter2-by-hand")
    assert "hunter2" not in tab.stored()
    page.keyboard.press("Enter")
    tab.stands_at("main:step_2")
    tab.type_in_console("\\set[password=hunter2-typed]")
    expect(page.locator(".output.typed")).to_contain_text("[secret:password]")
    page.get_by_label("Console").press("ArrowUp")
    expect(page.get_by_label("Console")).to_have_value(re.compile(r"\[secret:password\]"))
    page.get_by_label("Console").fill("!export TOKEN=hunter2-half")
    assert "hunter2" not in tab.stored() + page.content()

    tab.button("Reveal api_token").click()
    tab.button("Reveal").click()
    expect(page.locator(".revealed")).to_have_text("hunter2-by-hand")
    tab.button("Hide").click()
    expect(tab.entry("revealed the secret api_token")).to_be_visible()
    assert "hunter2" not in tab.stored() + page.content()


def test_signing_out_empties_every_tab_and_an_old_link_signs_nobody_out(own_tab, server):
    tab, other = own_tab, Tab(own_tab.page.context, server)
    tab.write("form.md", "Run `echo $who`.")
    for each in (tab, other):
        each.visit(file="form.md")
        each.page.get_by_label("who").first.fill("somebody")
    with tab.page.expect_response(lambda response: response.status == 401):
        tab.page.goto(f"{server.address}#token=from-before-a-restart")
    tab.visit(file="form.md")
    expect(tab.page.get_by_label("who").first).to_have_value("somebody")

    tab.button("Sign out").click()
    for each in (tab, other):
        expect(each.page.get_by_role("heading", name="Sign in")).to_be_visible()
        assert "somebody" not in each.stored()
    tab.home()
    expect(other.page.get_by_label("who").first).to_have_value("")
