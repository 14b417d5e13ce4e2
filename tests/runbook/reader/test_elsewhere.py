"""A step meant for elsewhere must be marked, and a local one should not be."""

import pytest

from tests.runbook.reader.rig import block, commands


def places(*parts):
    """Each part is prose, or a command after `$ `. A place is the machine's name, or whether a shell is open."""
    text = "\n\n".join(block("sh", part[2:]) if part.startswith("$ ") else part for part in parts)
    return [step.machine or step.elsewhere for step in commands(text)]


@pytest.mark.parametrize(
    ("lead", "machine"),
    [
        ("On the master node, run:", "the master node"),
        ("Run this on each pod:", "each pod"),
        ("Run the following command in all etcd pods.", "all etcd pods"),
        ("SSH to `db1.example.com`:", "db1.example.com"),
        ("Log in as root to the bastion host and run:", "the bastion host"),
        ("On db1, run:", "db1"),
        ("Check the disk on the affected host:", "the affected host"),
        ("(`ncn-m001#`) Check the disk:", "ncn-m001"),
        ("## On the primary", "the primary"),
        ("Log in to the mail.example.com, and look:", "mail.example.com"),
        ("SSH to 10.0.0.5 and run:", "10.0.0.5"),
        ("ssh into example.org and run:", "example.org"),
        ("Connect to `db1` and run:", "db1"),
        ("Look at the disk on web01:", "web01"),
        ("On the NAS, run:", "the nas"),
        ("As the postgres user on db1:", "db1"),
        ("In the standby host (be sure of it) run:", "the standby host"),
        ("Go to one of the API servers and look:", "one of the api servers"),
        ("For each node, run:", "each node"),
        ("## cache.example.com", "cache.example.com"),
        ("## Steps (on db1)", "db1"),
        ("Log in to quay.io:", False),
        ("Check the errors on eth0:", False),
        ("Check that it is listening on 10.0.0.5:", False),
        ("On RHEL8, run:", False),
        ("On the next page, run:", False),
        ("Log in to the cluster.", False),
        ("Check the disk on this machine:", False),
        ("On your laptop, run:", False),
        ("On macOS, run:", False),
        ("On failure, see:", False),
        ("Depending on the node, it is slow:", False),
        ("Look in the node logs:", False),
    ],
)
def test_prose_names_a_machine(lead, machine):
    assert places(lead, "$ df -h") == [machine]


@pytest.mark.parametrize(
    ("prompt", "machine"),
    [("root@db1:~#", "db1"), ("[me@db1 ~]$", "db1"), ("db1:~ #", "db1"), ("db1 #", "db1"), ("me@localhost:~$", False)],
)
def test_a_prompt_names_a_machine(prompt, machine):
    assert places(f"$ {prompt} df -h") == [machine]


def test_a_block_is_split_where_its_prompt_changes_machine():
    assert places("$ db1# ls\ndb2# ls\ndb2# df") == ["db1", "db2"]
    assert places("$ db1# ssh db2\ndb2# ls\ndb2# exit\ndb1# ls") == ["db1"]


def test_an_opened_shell_holds_until_exit():
    assert places("$ ssh db1", "$ sudo -i", "$ exit", "$ df", "$ exit", "$ df") == [
        False,
        True,
        True,
        True,
        True,
        False,
    ]


def test_an_opener_explains_the_prose_around_it():
    found = places("Log in to the database server:", "$ ssh db1", "On the server, run:", "$ df", "$ root@db1:~# ls")
    assert found == [False, True, True]


def test_an_opener_does_not_explain_another_machine_or_many():
    assert places("$ ssh db1", "On the web server, run:", "$ df") == [False, "the web server"]
    assert places("$ oc rsh pod", "Run this in all pods:", "$ df") == [False, "all pods"]
    assert places("$ sudo -i", "On the server, run:", "$ df") == [False, "the server"]


def test_a_second_machine_is_not_taken_for_the_first():
    found = places("On the bastion, run:", "$ df", "Wipe it on the broken replica:", "$ rm -r data", "Then:", "$ df")
    assert found == ["the bastion", "the broken replica", "the bastion"]


def test_a_command_that_reaches_the_machine_itself_runs_here():
    assert places("Check the disk on the server:", "$ ssh db1 df", "$ cat report") == [False, False]
    assert places("List the pods on the node:", "$ kubectl get pods", "$ rm report") == [False, False]


def test_a_command_that_goes_on_from_the_named_host_runs_there():
    assert places("Run this on db1:", "$ ssh web2 df") == ["db1"]


def test_a_shell_opened_on_a_named_machine_is_reached_through_it():
    assert places("On the bastion, run:", "$ ssh db1", "$ df") == ["the bastion", "the bastion"]
    *_, last = places("$ db1# ssh db2", "$ db2# ls", "$ db1# reboot")
    assert last.startswith("db1, outside the shell of line")


@pytest.mark.parametrize("opener", ["kubectl exec pod", "kubectl exec pod -- bash", "docker exec app sh"])
def test_an_opener_that_gives_no_shell_still_protects_what_follows(opener):
    first, second = places(f"$ {opener}", "$ rm -rf /data")
    assert first is False
    assert "should open" in second
    assert "should open" in places(f"$ {opener}\nrm -rf /data")[0]


def test_a_machine_holds_for_its_section_and_then_for_what_acts_on_a_host():
    found = places("## A", "On db1, run:", "$ df", "Then:", "$ make", "## B", "$ make", "$ sudo reboot", "$ oc get po")
    assert found == ["db1", "db1", False, "db1", False]


@pytest.mark.parametrize("command", ["systemctl restart till", "sudo till-admin reload", "tail /var/log/till.log"])
def test_a_servers_command_on_a_page_that_is_followed_from_a_workstation(command):
    assert places("$ terraform output", f"$ {command}", "$ make") == [False, *["the page's server"] * 2]
    assert places("$ terraform output", f"$ {command}", "## Next", "$ make") == [False, "the page's server", False]
    assert places(f"$ {command}", "$ make") == [False, False]


def test_installing_a_client_is_done_here():
    assert places("$ sudo apt-get install jq", "$ terraform output") == [False, False]


def test_a_statement_about_the_whole_runbook_holds_throughout():
    assert places("Run all these commands on the primary.", "## A", "$ make", "## B", "$ make") == ["the primary"] * 2


def test_the_readers_own_machine_is_local_whatever_is_open():
    text = block("sh", "ssh db1") + block("sh", "ls", "On your laptop, run:") + block("sh", "df", "Then:")
    assert [(step.local, step.elsewhere) for step in commands(text)] == [(False, False), (True, False), (False, True)]


def test_a_shell_left_open_may_hold_in_the_next_section():
    assert places("## A", "$ ssh db1", "## B", "$ df") == [False, True]


@pytest.mark.parametrize(("prompt", "machine"), [("root@db1", ""), ("root@db2", "db2")])
def test_sudo_within_ssh_stays_on_its_machine(prompt, machine):
    steps = commands(block("console", f"$ ssh db1\nme@db1:~$ sudo -i\n{prompt}:~# whoami"))
    assert (steps[-1].elsewhere, steps[-1].machine) == (True, machine)


@pytest.mark.parametrize(
    ("lead", "machine"),
    [
        ("From the bastion, run:", "the bastion"),
        ("From `db1`, look:", "db1"),
        ("In the pod, run:", "the pod"),
        ("From a web host, such as the first:", "a web host"),
        ("Log in to queue manager and run:", "queue manager"),
        ("SSH into this VM:", "this vm"),
        ("Connect to the Postgres instance:", False),
        ("Look on the container image:", False),
        ("On aarch64, run:", False),
    ],
)
def test_implied_places_and_ordinary_nouns(lead, machine):
    assert places(lead, "$ df -h") == [machine]


def test_the_page_moves_on_from_a_pods_shell_but_not_from_a_bastions():
    def moved(opener, lead=""):
        *_, last = commands(block("sh", opener) + block("sh", "df") + block("sh", "kubectl get pods", lead))
        return last.moved_on, last.elsewhere

    assert moved("kubectl exec -it web -- sh") == (True, False)
    assert moved("ssh bastion") == (False, True)
    assert moved("ssh bastion", "Log out. Look:") == (True, False)


def test_a_place_has_its_reason_and_the_author_overrules_it():
    said, here, there = commands(
        block("sh", "df", "On db1, run:")
        + block("sh { where=here }", "df")
        + '<!-- stepwell: where="the nas" -->\nRun `df`.'
    )
    assert (said.place_reason, here.machine, here.local, there.machine) == (
        'the text says "on db1"',
        "",
        True,
        "the nas",
    )


@pytest.mark.parametrize(
    ("prose", "command", "machine"),
    [
        ("The queue lives on the billing server.", "sudo sv restart queue", "the billing server"),
        ("We should log into this runner and look for panics.", "grep panic /var/log/syslog", "this runner"),
        ("The CLI can be used from the toolbox pod.", "ceph status", "the toolbox pod"),
        ("Please execute this on the `leader` (primary) server:", "sh vacuum.sh", "the leader (primary) server"),
        ("Ask it from a shell in `till-api`:", "curl $SEARCH_URL", "till-api"),
        ("The queue lives on the billing server.", "curl https://status.shop.test", False),
        ("The queue lives on the billing server.", "sudo apt-get install jq", False),
        ("## till.shop.test", "systemctl restart till", "till.shop.test"),
        ("## till.shop.test", "curl https://till.shop.test", False),
    ],
)
def test_a_faint_mention_counts_only_for_a_servers_command(prose, command, machine):
    assert places(prose, "Have a look.", f"$ {command}") == [machine]


def test_a_machines_name_is_not_lent_to_commands_further_on():
    found = places("## a.shop.test", "$ sudo sv stop till", "## Anything else", "$ sudo sv stop till")
    assert found == ["a.shop.test", "the page's server"]
    found = places("It runs on the old host.", "Look.", "$ date", "$ sudo sv stop till")
    assert found == [False, "the page's server"]


@pytest.mark.parametrize("opener", ["shopctl2 exec homes $SHOP", "podman run -it shop/tools:2", "hop eu ssh till"])
def test_what_follows_a_sites_own_way_into_a_shell_does_not_run_here(opener):
    there = "the shell that line 4 should open"
    assert places(f"$ {opener}", "$ rm -r cache") == [False, there]
    assert places(f"$ {opener}\nrm -r cache") == [False, there]


@pytest.mark.parametrize("command", ["hop eu ssh till 'df -h'", "hop exec till -- df", "bundle exec rake", "man ssh"])
def test_a_wrapper_that_is_given_its_work_opens_nothing(command):
    assert places(f"$ {command}", "$ rm -r cache") == [False, False]


def test_a_wrapped_client_reaches_the_machine_by_itself():
    fan_out = "bundle exec knife ssh role:a 'sudo chef-client'\nbundle exec knife ssh role:b 'sudo chef-client'"
    assert places("Run chef-client on the load balancers:", f"$ {fan_out}") == [False]


def test_a_client_that_ran_on_the_bastion_stays_there():
    found = places("## Log in", "SSH to the bastion and run:", "$ gcloud auth login", "## Use it", "$ gcloud info")
    assert found == ["the bastion"] * 2


def test_where_something_used_to_run_is_no_place():
    assert places("The jobs that used to run on the admin hosts are now in the cluster.", "$ make") == [False]


@pytest.mark.parametrize(
    ("prompt", "machine", "decision"),
    [
        ("db-01-prod $", "db-01-prod", "run"),
        ("workstation    $", "", "run"),
        ("$mac", "", "ask"),
        ("web0[12]#", "web0[12]", "run"),
        ("web-a/b:/var/log #", "web-a/b", "run"),
        ("root [ / ]#", "the shell that its prompt shows", "run"),
    ],
)
def test_a_writers_own_prompt_is_no_part_of_the_command(prompt, machine, decision):
    (step,) = commands(block("sh", f"{prompt} df -h"))
    assert (step.command, step.machine, step.decision) == ("df -h", machine, decision)
