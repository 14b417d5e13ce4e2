"""Following a page: its prose, forms, picks, choices and detours."""

from playwright.sync_api import expect

PODS = """
    # Restart a worker

    List them:

    ```bash
    printf 'NAME     STATUS\\nweb-1    Running\\nweb-2    Stuck\\n'
    ```

    Take the **stuck** one, and see [the notes](notes.md) or ![the graph](graph.png).

    ```bash
    touch restarted-<name>
    ```

    ## Afterwards

    ```bash
    touch told-the-team
    ```

    Thank you, and *sleep well*.
"""


def test_one_form_takes_a_picked_value_and_consent_and_the_run_says_what_it_left(tab, server):
    tab.write("notes.md", 'Say "from the notes".')
    tab.start("pods.md", PODS, confirm="change")
    tab.press("F5")
    prose = tab.prompt.locator(".prose")
    expect(prose.locator(".as-strong")).to_have_text("stuck")
    expect(prose).to_contain_text("the notes (notes.md) or [picture: the graph] (graph.png)")
    expect(tab.button("Add a note…")).to_be_enabled()
    expect(tab.button("Run it")).to_be_disabled()

    tab.button("Add a note…").click()
    tab.page.get_by_label("Note").fill("paged at three")
    tab.page.keyboard.press("Enter")
    expect(tab.entry("noted: paged at three")).to_be_visible()

    expect(tab.prompt.get_by_label("Note")).to_be_hidden()
    tab.prompt.get_by_role("textbox").fill("a b")
    expect(tab.prompt.locator(".command")).to_have_text("touch restarted-'a b'")
    tab.prompt.locator(".likeliest").get_by_text("web-2").click()
    expect(tab.prompt.locator(".command")).to_have_text("touch restarted-web-2")
    tab.button("Run it").click()
    expect(tab.prompt).to_contain_text("told-the-team")
    expect(tab.line(12)).to_contain_class("completed-line")
    assert (server.folder / "restarted-web-2").exists()
    tab.button("Follow a link…").click()
    tab.prompt.locator(".menu button").click()
    expect(tab.outputs).to_contain_text("from the notes")
    tab.button("Skip").click()
    expect(tab.banner).to_contain_text('"Afterwards": skipped')
    expect(tab.outputs.locator(".as-em")).to_have_text("sleep well")


ENVIRONMENTS = """
    # Clear the cache

    !!! warning
        Customers will notice.

    === "Staging"

        ```bash
        echo cleared staging
        ```

    === "Production"

        ```bash
        echo cleared production
        ```

    Save the following as `cache.conf`:

    ```ini
    size = 2
    ```

    Then run this in the database:

    ```sql
    SELECT count(*) FROM entries;
    ```
"""


def test_a_choice_a_file_and_a_console(tab, server):
    tab.write("cache.conf", "size = 1\n")
    tab.start("cache.md", ENVIRONMENTS, confirm="change")
    expect(tab.line(4)).to_contain_class("quoted")
    tab.press("F5")
    expect(tab.prompt.locator(".prose")).to_contain_text("Customers will notice.")
    tab.prompt.get_by_label("Production").check()
    tab.button("Take this").click()
    expect(tab.prompt.locator(".removed, .added")).to_contain_text(["-size = 1", "+size = 2"])
    expect(tab.line(15)).to_contain_class("completed-line")
    expect(tab.page.locator(".completed-line")).to_have_count(1)
    tab.button("Write it").click()
    expect(tab.prompt).to_contain_text("Which console?")
    tab.button("I type it myself").click()
    expect(tab.prompt).to_contain_text("Type this into the sql console")
    tab.button("Done").click()
    expect(tab.banner).to_contain_text("echo cleared staging: not chosen")
    assert (server.folder / "cache.conf").read_text() == "size = 2\n"
