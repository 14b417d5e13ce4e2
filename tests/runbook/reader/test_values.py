"""The page's stand-ins are inputs, and what it means literally is left alone."""

import pytest

from tests.runbook.reader.rig import block, commands, program


def slots(text):
    return [slot for step in commands(text) for command in step.commands for slot in command.slots]


@pytest.mark.parametrize(
    ("code", "text", "name", "kind"),
    [
        ("touch YOUR_NAME.txt", "YOUR_NAME", "YOUR_NAME", "placeholder"),
        ("ping x.x.x.x", "x.x.x.x", "ip", "placeholder"),
        ("app show [id]", "[id]", "id", "placeholder"),
        ("curl host/{cluster_name}/up", "{cluster_name}", "cluster_name", "placeholder"),
        ("kubectl logs {{ $labels.pod }}", "{{ $labels.pod }}", "pod", "placeholder"),
        ("cat /path/to/key", "/path/to/key", "path", "placeholder"),
        ("rake 'users:drop[user_id]'", "user_id", "user_id", "placeholder"),
        ("helm status my-cluster", "my-cluster", "my_cluster", "example"),
        ("kubectl logs web-7d9f8c6b54-x2k4q", "web-7d9f8c6b54-x2k4q", "pod", "example"),
        ("kubectl delete pod web-7d9f", "web-7d9f", "pod", "example"),
        ("app show --node NODE_ID", "NODE_ID", "NODE_ID", "example"),
        ("kill 48213", "48213", "pid", "example"),
        ("ssh 10.2.0.17", "10.2.0.17", "ip", "example"),
        ("dig shop.example.com", "shop.example.com", "shop_example_com", "example"),
        ("export X=example", "example", "X", "example"),
        ('NODE="rack-w003"', "rack-w003", "NODE", "example"),
    ],
)
def test_stand_ins(code, text, name, kind):
    (step,) = commands(block("sh", code))
    (slot,) = step.commands[0].slots
    assert (step.values, slot.name, slot.kind, step.decision, bool(slot.reason)) == ((text,), name, kind, "run", True)
    assert [(each.name, each.kind) for each in program(block("sh", code)).inputs] == [(name, kind)]


@pytest.mark.parametrize(
    "code",
    [
        "kubectl -n kube-system get pods -o custom-columns=NAME:.metadata.name",
        "kubectl get pods -o go-template='{{ .metadata.name }}{{end}}'",
        "curl -X POST 127.0.0.1:9090/-/reload -w '%{http_code}'",
        "awk '{print}' /etc/mysql/my.cnf | jq '{name}'",
        "grep -E '[a-z]+ [error] HEALTH_WARN' log | grep -v DB_HOST",
        "echo ${hosts[name]:-x} {a,b} $(mktemp /tmp/a.XXXXXX)",
        "mysql --version # my-cluster",
        "docker run -e API_TOKEN app:1.2.3",
        "kubectl apply -f deploy/examples/common.yaml",
        "ssh db1 sleep 300",
    ],
)
def test_what_is_meant_literally(code):
    assert slots(block("sh", code)) == []


def test_a_value_that_the_pages_output_shows():
    listing = block("console", "$ kubectl get pods -l app=db1\nstore-2   1/1\ndb1")
    (slot,) = slots(listing + block("sh", "kubectl logs store-2 -c db1"))
    assert (slot.reason, slot.noun) == ("the page's sample output shows it", "pod")
    assert slots(block("sh", "kubectl logs store-2")) == []


def test_a_value_that_the_prose_calls_an_example():
    assert commands(block("sh", "app drop billing", "Drop the queue, for example `billing`:"))[0].values == ("billing",)


def test_different_texts_never_share_a_name():
    text = block("sh", "kubectl logs a-7d9f <pod>\nkubectl logs b-8e1c\nkubectl logs a-7d9f\nNODE=n-01\nNODE=n-02")
    assert [slot.name for slot in slots(text)] == ["pod_2", "pod", "pod_3", "pod_2", "NODE", "NODE_2"]


def test_an_assignment_can_be_given_but_is_not_asked():
    text = block("sh", "export REGION='eu' TRIES=3\nA=$HOME\nB=1 make\nA=$A/x\nC=(1 2)")
    assert [(slot.name, slot.kind) for slot in slots(text)] == [
        (name, "assignment") for name in ("REGION", "TRIES", "A", "B")
    ]
    assert (commands(text)[0].values, program(text).inputs) == ((), ())


@pytest.mark.parametrize(
    ("mode", "code", "kind"),
    [
        ("yes", 'export A="eu"', "example"),
        ("auto", "export A=Enter the region", "placeholder"),
        ("true", 'export A=""', "placeholder"),
        ("no", "export A=my-region", "assignment"),
    ],
)
def test_prompt_env(mode, code, kind):
    assert [(slot.name, slot.kind) for slot in slots(block(f'sh {{"promptEnv": "{mode}"}}', code))] == [("A", kind)]


def test_a_value_that_another_shell_reads_is_nested():
    assert [slot.nested for slot in slots(block("sh", "ssh my-host 'cat my-file'"))] == [False, True]


def test_the_author_overrules():
    (step,) = commands(block('sh { values="eu" fixed="my-app,<b>" }', "deploy eu my-app '<b>' <tag>"))
    assert step.values == ("eu", "<tag>")
    assert slots('<!-- stepwell: fixed="*" -->\nRun `ping 10.0.0.1`.') == []


def test_an_example_that_fills_in_the_command_above_is_prose():
    assert len(commands(block("sh", "app drop <queue>") + block("sh", "app drop billing", "For example:"))) == 1


def test_a_templates_blank_is_an_example():
    assert [slot.kind for slot in slots(block("sh", "ping -c1 __HOSTNAME__"))] == ["example"]
