"""Commands that need a terminal, and output that was meant for one."""

import re

import pytest
from playwright.sync_api import expect

from tests.host.sshd import PASSWORD, team_host  # noqa: F401
from tests.page.rig import Tab
from tests.support import need


def start(tab, *commands, **body):
    tab.start("terminal.md", "# Terminal\n\n" + "".join(f"```bash\n{each}\n```\n\n" for each in commands), **body)
    tab.press("F5")


def test_ordinary_output_keeps_its_colours_and_progress_as_text_and_loads_no_emulator(own_tab):
    tab, loaded = own_tab, []
    tab.page.on("request", lambda request: loaded.append(request.url))
    start(
        tab,
        "echo alpha | grep --color=auto ph",
        r"printf 'a 0%%\nb 0%%\n\033[2A\033[2Ka done\n\rb 50%%\rb 100%%\n\033[8;38;2;255;255;255mpale\033[0m\n'",
    )
    expect(tab.status).to_have_text("Completed")
    first, second = tab.outputs.locator(".output.command pre").all()
    assert (first.inner_text(), second.inner_text()) == ("alpha", "a done\nb 100%\npale")
    colour = "(element) => getComputedStyle(element).color"
    assert first.get_by_text("ph", exact=True).evaluate(colour) != first.evaluate(colour)
    assert float(re.match(r"oklch\(([\d.]+)", second.get_by_text("pale").evaluate(colour))[1]) < 0.6
    assert [url for url in loaded if "xterm" in url] == []


@pytest.mark.parametrize(
    ("output", "text"),
    [
        ("abcdef\rXY", "XYcdef"),
        ("abcdef\rXY\x1b[K\n", "XY"),
        ("a\x1b[31mbc\x1b[0md\b\b\bX", "aXcd"),
        ("one\r\ntwo\r\n\r\n", "one\ntwo\n"),
        ("one\ntwo\nthree\n\x1b[2F\x1b[Jnew\n", "one\nnew"),
        ("abc\x1b[2G\x1b[1K\x1b[4CZ", " bc  Z"),
        ("\x1b[999999999A\x1b[999999999Bx\x1b[?25l\x1b]0;title\x07\x1b[3", "\nx"),
        ("\x1b[38;5m\x1b[38;2;1mstill\x1b[m \x1b here\u202e", r"still \x1b here\u202e"),
    ],
)
def test_cursor_movements(tab, output, text):
    if tab.page.url == "about:blank":
        tab.home()
    draw = """async (output) => {
      const { printed } = await import("/static/parts/printed.js");
      const { render } = await import("/static/view.js");
      render(printed(output), (window.box = document.createElement("pre")));
      return box.textContent;
    }"""
    assert tab.page.evaluate(draw, output) == text


def test_a_prompt_opens_the_terminal_which_survives_a_reload(tab):
    start(tab, "read -p 'Name: ' name; read -sp 'Password: ' word; echo; echo \"$name ${#word}\"; unset word")
    tab.type_at("Name:", "Ad")
    expect(tab.terminal).to_contain_text("Name: Ad")
    tab.page.reload()
    tab.type_at("Name: Ad", "a\n")
    tab.type_at("Password:", "hunter2\n")
    expect(tab.status).to_have_text("Completed")
    expect(tab.outputs).to_contain_text("Ada 7")
    expect(tab.terminal).to_be_hidden()
    assert "hunter2" not in tab.page.content() + tab.stored()


def test_a_dropped_connection_loses_nothing_and_repeats_nothing(own_tab):
    tab, links = own_tab, []
    tab.page.route_web_socket("**/terminal/**", lambda route: links.append((route, route.connect_to_server())))
    gate = tab.server.folder / "gate"
    start(tab, f"read -p 'go? '; echo before; until [ -e {gate} ]; do sleep 0.02; done; read -p 'after? '")
    tab.type_at("go?", "\n")
    expect(tab.terminal).to_contain_text("before")
    links[0][0].close(code=4000)
    gate.touch()
    expect(tab.terminal).to_contain_text("after?")
    assert tab.terminal.inner_text().split() == ["go?", "before", "after?"] and len(links) == 2
    tab.type_at("after?", "\n")
    expect(tab.status).to_have_text("Completed")


def test_a_query_is_answered_once_though_the_terminal_opens_late_and_again(tab):
    start(tab, r"printf '\033[6n'; read -sd R; read -p 'answered: ' line; printf '%q.' " + '"$line"')
    tab.button("Show terminal").click()
    expect(tab.terminal).to_contain_text("answered:")
    tab.page.reload()
    tab.type_at("answered:", "clean\n")
    expect(tab.outputs).to_contain_text("clean.")
    assert "R" not in tab.outputs.locator("pre").last.inner_text()


def test_a_full_screen_program_gets_its_keys_and_the_panels_size(tab):
    need("less")
    start(tab, "seq 1000 | less", "stty size")
    expect(tab.terminal).to_contain_text("5")
    narrow = tab.terminal.bounding_box()["width"]
    tab.button("Enlarge").click()
    tab.terminal.click()
    tab.page.keyboard.type("G")
    expect(tab.terminal).to_contain_text("(END)")
    expect(tab.terminal).to_contain_text("975")
    assert tab.terminal.bounding_box()["width"] > 1.8 * narrow
    tab.page.keyboard.press("Shift+Tab")
    expect(tab.button("Hide")).to_be_focused()
    tab.terminal.click()
    tab.page.keyboard.type("q")
    expect(tab.status).to_have_text("Completed")
    assert int(tab.outputs.locator("pre").last.inner_text().split()[1]) > 150
    tab.page.evaluate("sessionStorage.clear()")


def test_a_watcher_sees_it_masked_and_cannot_type(tab, browser, server):
    start(tab, "echo $API_TOKEN; read -p 'Name: ' name; echo \"got $name.\"", inputs={"API_TOKEN": "s3cr3t-value-9"})
    token = server.add_user("onlooker")
    tab.post("share", execution_id=tab.run, user="onlooker", access="watch")
    with browser.new_context() as context:
        (watcher := Tab(context, server, token)).visit(run=tab.run)
        expect(watcher.terminal).to_contain_text("[secret:API_TOKEN]")
        expect(watcher.page.get_by_text("You are watching")).to_be_visible()
        watcher.terminal.click()
        watcher.page.keyboard.type("Mallory\n")
        tab.type_at("Name:", "Ada")
        expect(watcher.terminal).to_contain_text("Name: Ada")
        tab.page.keyboard.press("Enter")
        expect(watcher.outputs).to_contain_text("got Ada.")
    assert watcher.faults == []


def test_a_person_takes_a_run_over_on_a_host_and_gives_passwords_there(tab, team_host):  # noqa: F811
    commands = [team_host.login("ada"), "whoami", "sudo whoami", "less /etc/passwd", "tail -f /etc/group"]
    tab.write("host.md", "# Host\n\n" + "".join(f"```bash\n{each}\n```\n\n" for each in commands))
    run = tab.post("start", file="host.md", confirm="destroy")["execution_id"]
    tab.post("breakpoint", execution_id=run, step_id="main:step_3", action="set")
    tab.post("step", execution_id=run, command="continue")  # as a program would, with no terminal
    tab.visit(run=run)
    tab.press("F5")
    tab.type_at("password for ada:", f"{PASSWORD}\n")
    tab.type_at("postgres:x:", "q")
    tab.type_at("team:x:", "")
    tab.page.keyboard.press("Control+c")
    expect(tab.status).to_have_text("Completed")
    assert [text.split()[-1] for text in tab.outputs.locator(".command pre").all_inner_texts()[:2]] == ["ada", "root"]
    assert PASSWORD not in tab.page.content()


def test_a_login_asks_for_its_password_and_the_return_key_leaves_a_program(tab, team_host):  # noqa: F811
    start(tab, team_host.login("bob", key=False), "less /etc/group", "echo after $FAR")
    tab.type_at("password:", f"{PASSWORD}\n")
    tab.type_at("team:x:", "")
    tab.page.keyboard.press("Control+]")
    tab.button("Skip").click()
    tab.press("F5")
    expect(tab.outputs).to_contain_text("after yes")
