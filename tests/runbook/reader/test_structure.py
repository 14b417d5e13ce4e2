"""What is a step, when it is a question, and where it runs, in pages that say so only in passing."""

import pytest

from stepwell.frontends.plan_display import plan_lines
from tests.runbook.reader.rig import block, commands, outline, program, shown, steps


def page(title, *sections):
    return f"# {title}\n\n" + "".join(
        f"## {each}\n{block('sh', 'touch a', 'It takes a minute.')}\n" for each in sections
    )


def questions(text):
    """The options of each choice among sections, and the sections that are a question."""
    procedures = program(text).procedures
    choices = [[option.title for option in choice.options] for each in procedures for choice in each.choices]
    return choices, [each.title for each in procedures if each.conditional]


@pytest.mark.parametrize(
    ("lead", "tag", "code", "path"),
    [
        ("Edit `app.yaml` and set the following:", "yaml", "a: 1", "app.yaml"),
        ("Add the following to `app.json`:", "json", '"a": 1', "app.json"),
        ("Add these lines to the `[main]` section of `app.ini`:", "ini", "a = 1", "app.ini"),
        ("Create a branch and edit the file `app.rb` to add a line:", "ruby", "port 80", "app.rb"),
        ("Append this to `app.yaml`:", "yaml", "a:\n  ...\n  b: 1", "app.yaml"),
        ("Set the limit in the deployment:", "yaml", "limit: 1", ""),
    ],
)
def test_a_change_within_a_file_is_done_by_hand(lead, tag, code, path):
    (step,) = steps(block(tag, code, lead))
    assert (step.TYPE, step.by_hand, step.append, step.path) == ("file", True, False, path)


def test_settings_that_are_only_shown_are_no_change():
    assert steps(block("yaml", "limit: 1", "Set the limit. The response will show:")) == []
    assert steps(block("yaml", "limit: 1", "The default is:")) == []


@pytest.mark.parametrize(
    "text",
    [
        block("sh", "rm -r cache", "Instead of"),
        block("sh", "export MODE=old", "From:"),
        block("sh", "docker pull app", "A failure may look like:"),
        block("sh", "rm -r cache", "Last time we ran this:"),
        block("sh", "#!/bin/sh\nrm -r cache", "The app has a start script. It only runs once."),
        block("sh", "rm -r cache", "The example below frees some space. It is quick."),
        block("yaml", "kubectl delete pod web", "Update the pod:"),
        block("console", "kubectl logs -f web", "The logs will show the cause."),
        "Commit it.\n\ngit add .\ngit commit -m done",
        "Make sure that `hostname -f` returns the new name.",
        "Deploy it with `helm upgrade` and note the revision.",
        "!!! tip\n    To get back to it, run `screen -r`.",
        block("sh", "mv till.db old.db\nerror: it is locked", "The following errors are emitted:"),
        block("sh", "curl -d up localhost:9091/till", "`report_start.sh`:"),
        block("sh", "du -sh wal\n# As a last resort, drop the log\nrm -r wal"),
        "Free some space.\n\n!!! warning\n    Here is an example:\n\n    ```sh\n    rm -r cache\n    ```",
    ],
)
def test_what_may_not_be_meant_is_a_step_and_a_question(text):
    (step,) = steps(text)
    assert (step.TYPE, bool(step.doubts)) == ("command", True)


def test_what_something_else_will_run_is_no_step():
    assert steps("This will start the pipeline and run `terraform apply`.") == []
    assert steps("Run the `mail:resend[<id>]` Rake task.") == []


@pytest.mark.parametrize(
    "text",
    [
        "Drop the node. `kubectl delete node web`",
        "Run `shipit roll back` to undo it.",
        "Change a line (without saving a copy) and run `make test`.",
        block("commandline", "service web stop"),
    ],
)
def test_a_clear_order_needs_no_question(text):
    assert [step.decision for step in commands(text)] == ["run"]


@pytest.mark.parametrize(
    ("titles", "expected"),
    [
        (("Replace a disk", "Remove the disk", "Add the disk", "Check the array"), ([], [])),
        (("Moving a queue", "Setting up the target", "Copying the jobs"), ([], [])),
        (("Snapshots", "Take one", "Verify it exists", "Mount it", "Verify its files"), ([], [])),
        (("Install Web", "Create a cluster", "Deploy Web", "Delete the cluster"), ([], ["Delete the cluster"])),
        (("Install and use Web", "Install Web", "Custom ports"), ([], ["Custom ports"])),
        (("Restore Web", "Restore Web data", "Restore Web logs"), ([["Restore Web data", "Restore Web logs"]], [])),
        (("Manage Web", "Rotate a key", "Resize a disk"), ([["Rotate a key", "Resize a disk"]], [])),
    ],
)
def test_the_parts_of_one_job_are_a_sequence(titles, expected):
    assert questions(page(*titles)) == expected


def test_the_title_may_be_in_the_front_matter():
    text = page("", "Stop the writes", "Copy the data").replace("# \n", "---\ntitle: Move a volume\n---\n", 1)
    assert questions(text) == ([], [])


def test_items_that_do_the_same_by_other_means_are_a_choice():
    assert outline("- Drop it by name: `userdel -r ada`\n- Drop it by id: `deluser --uid 7`")[0] == "choice"


def test_a_condition_that_opens_a_section_covers_it():
    opening = "# Web\n\n## Managed clusters\n\nIf the cluster is managed, it has a proxy.\n\n"
    later = block("sh", "touch b", "The proxy needs a restart.")
    assert questions(opening + later) == ([], ["Managed clusters"])
    assert questions(f"{opening}\n### Restart\n{later}") == ([], ["Managed clusters"])
    (guard,) = program(opening + block("sh", "touch a") + later).procedures[1].steps
    assert [step.command for step in guard.body] == ["touch a", "touch b"]


def test_a_condition_reaches_the_paragraph_that_says_how():
    assert outline("If it is stale, delete it.\n\n" + block("sh", "rm a", "To delete it:")) == ["command?"]
    assert outline("If it is stale, tell us.\n\n" + block("sh", "rm a", "To delete it:")) == ["command"]


@pytest.mark.parametrize(
    ("title", "lead", "asks_again"),
    [
        ("If the server rebooted", "If the server has rebooted, run:", False),
        ("Rollback", "If you need to roll back, run:", False),
        ("If the server rebooted", "If the disk is full, run:", True),
        ("If it is not mounted", "If it is mounted, run:", True),
    ],
)
def test_a_title_s_condition_is_asked_once(title, lead, asks_again):
    section = program(f"# Web\n\n## {title}\n\n" + block("sh", "touch a", lead)).procedures[1]
    assert (section.conditional, bool(section.steps[0].doubts)) == (True, asks_again)


def test_a_side_road_that_is_only_a_choice_is_asked_once():
    symptoms = page("", "It fails", "It is stuck").replace("## ", "### ").removeprefix("# ")
    text = f"# Web\n{block('sh', 'touch a')}\n## Troubleshooting{symptoms}"
    assert questions(text) == ([["It fails", "It is stuck"]], [])


@pytest.mark.parametrize(
    ("text", "machine"),
    [
        (block("sh", "# On the primary\ntouch a"), "the primary"),
        (block("sh", "touch a", "Log in to a notebook on the cluster and try to run:"), "a notebook"),
        (block("sh", "gcloud info", "In Cloud Shell:"), "cloud shell"),
        (block("sh", "systemctl restart web") + block("sh", "ssh web1"), "the page's server"),
        (block("sh", "git pull") + block("sh", "ssh web1"), ""),
        (block("sh", "fleet ssh web", "Log in to the web server:"), ""),
        ("It warns when you run it on the node.\n" + block("sh", "knife node list"), ""),
    ],
)
def test_places(text, machine):
    assert commands(text)[0].machine == machine


def test_a_console_that_an_earlier_section_opened_takes_its_language():
    text = (
        f"# Web\n\n## Open\n{block('sh', 'python manage.py shell')}\n## Look\n{block('python', 'User.objects.all()')}"
    )
    assert commands(text)[1].language == "python"


def test_sample_output_is_called_that():
    assert shown(block("console", "$ date\nMonday")) == ["*Sample output from the page:*\n\n```text\nMonday\n```"]


def test_plan_shows_a_choice_where_it_is_asked():
    text = "\n".join(plan_lines(program(page("Web", "Prerequisites", "Staging", "Production"))))
    assert text.index("prerequisites") < text.index("Pick one") < text.index("staging, if it is picked")


@pytest.mark.parametrize(
    ("text", "decision"),
    [
        ("Check the pools with `virsh pool-list` and note their names.", "run"),
        ("Next, run `tillctl2 sync` to fetch the prices.", "run"),
        ("You can see its restarts with `kubectl get pods -n shop`.", "run"),
        ("Check that it is not running with `docker ps -a`.", "run"),
        ("Apply the change. `kubectl apply -f till.yaml`", "run"),
        ("- `git rebase -i main` to put our commits on top", "run"),
        ("You can clear it with `rm -r /srv/cache`.", "ask"),
        ("If so, you will need to run `terraform` in each environment.", "ask"),
        ("Restart it (e.g. with `systemctl restart till`).", "ask"),
        ("It was done with this: `gcloud projects delete shop`", None),
        ("Equivalent to `supervisorctl restart till`", None),
        ("It is not safe to run `rm -r /srv/cache`.", None),
        ("Run the `Daily cleanup` schedule by hand.", None),
    ],
)
def test_whether_a_sentence_tells_the_reader_to_run_its_code(text, decision):
    assert [step.decision for step in commands(text)] == [decision] * bool(decision)


def test_a_name_that_a_block_below_spells_out_runs_once():
    text = (
        "1. Run `upload.sh` to update the templates.\n\n   Execute the script.\n\n   ```sh\n   /opt/upload.sh\n   ```"
    )
    assert [step.command for step in commands(text)] == ["/opt/upload.sh"]


@pytest.mark.parametrize(
    ("code", "found"),
    [
        ("echo $TILL\n3f9a1c2e-51b0-40ad-8f21-98f7b752e39c", ["echo $TILL"]),
        ("/tillbot restart till --force", []),
        ("tillkey access change-pin\n\nEnter PIN: [1234]", ["tillkey access change-pin"]),
        ("/opt/till/tests/full-healthcheck", ["/opt/till/tests/full-healthcheck"]),
    ],
)
def test_commands_are_told_from_what_only_stands_in_their_block(code, found):
    assert [step.command for step in commands(block("sh", code, "Set it up:"))] == found


@pytest.mark.parametrize(
    ("item", "is_asked"),
    [
        ("Test the password. If it was not set, this will fail.", False),
        ("Save the token in case we need to revert:", False),
        ("Converge them (if you did the web nodes first, they would lose their connections):", False),
        ("Reset the password. If it was not set, this is the fix:", True),
        ("Reset the password. This is not needed if it was never set.", True),
        ("Reset the password (if it has one):", True),
    ],
)
def test_an_if_that_only_remarks_is_no_condition(item, is_asked):
    assert outline(f"1. {item}\n\n   ```sh\n   touch a\n   ```") == ["command?" if is_asked else "command"]


def test_a_first_section_that_prepares_for_the_others_is_no_option():
    assert questions(page("Tills", "Getting access", "Wipe a till", "Move a till")) == (
        [["Wipe a till", "Move a till"]],
        [],
    )
    assert questions(page("Tills", "Connect to it", "Wipe it"))[0] == [["Connect to it", "Wipe it"]]
    assert questions(page("Move a till", "Gather its details", "Its new rack")) == ([], [])


def test_a_title_with_or_offers_its_sections():
    assert questions(page("Delete or recover an image", "Delete an image", "Recover an image"))[0]


def bullets(*items):
    return "".join(f"- {label}\n\n  ```sh\n  {code}\n  ```\n" for label, code in items)


def test_bullets_that_vary_one_command_are_a_choice_unless_they_only_read():
    (choice,) = steps(bullets(("One pool", "ceph osd pool rm a"), ("Both", "ceph osd pool rm a b")), "choice")
    assert choice.sequence
    assert steps(bullets(("To install it", "rpm -i a.rpm"), ("To upgrade it", "rpm -U a.rpm")), "choice")
    assert not steps(bullets(("One", "kubectl get pods a"), ("All", "kubectl get pods")), "choice")
    assert not steps(bullets(("Back it up", "cp a b"), ("Edit it", "vi a")), "choice")


def test_blocks_for_the_cli_and_for_the_api_are_alternatives():
    text = block("sh", "tillctl apply", "In the CLI this is:") + block("sh", "curl -X POST $URL", "When using the API:")
    assert outline(text)[0] == "choice"


def test_a_fence_that_is_closed_on_its_last_line_ends_there():
    text = "Reload it:\n```\nnginx -s reload```\n\n## Check\n\nThen:\n```\ncurl -I localhost\n```\n"
    assert [(step.command, step.decision) for step in commands(text)] == [
        ("nginx -s reload", "run"),
        ("curl -I localhost", "run"),
    ]


def test_a_session_that_shows_what_you_should_see_is_a_question():
    (step,) = commands(block("", "root@till:~# rm -v lock\nremoved 'lock'", "You should then see:"))
    assert step.decision == "ask"


def test_a_condition_in_the_last_bullet_holds_for_the_block_below():
    assert outline("Note:\n\n- only invoke if the pods are stale\n" + block("sh", "touch a")) == ["command?"]


def test_ways_for_before_and_after_an_installation_do_not_run_in_turn():
    assert questions(page("Exporter", "Pre-install setup", "Post-install setup"))[0]
