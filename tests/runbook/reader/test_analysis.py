import pytest

from stepwell.engine.text import BadInput
from stepwell.runbook.analysis import input_key, locate, sure_inputs
from stepwell.runbook.check import Lookups, check
from tests.runbook.reader.rig import EVERYTHING, block, program


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("clean_up", ("clean_up", None)),
        ("Clean up", ("clean_up", None)),
        ("#clean-up", ("clean_up", None)),
        ("31", ("clean_up", None)),
        ("tidy", ("main", 19)),
        ("clean_up:step_1", ("clean_up", 34)),
        ("step_1", ("main", 9)),
        ("20", ("main", 19)),
        ("33", ("clean_up", 34)),
        ("book.md:35", ("clean_up", 34)),
    ],
)
def test_locate(name, expected):
    procedure, step = locate(program(EVERYTHING), name)
    assert (procedure.id, step and step.line) == expected


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("clen_up", "did you mean clean_up"),
        ("zzz", "there are main"),
        ("rollback:step_9", "no step_9"),
        ("999", "line"),
    ],
)
def test_an_unknown_place_gets_advice(name, message):
    with pytest.raises(BadInput, match=message):
        locate(program(EVERYTHING), name)


def test_input_key():
    assert input_key("Pod Name") == input_key("pod-name") == input_key("pod_name") != input_key("pod")


def sure(text, sections=None):
    return [each.name for each in sure_inputs(program(text), sections)]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Run `echo <a> $b $HOME $RANDOM ${c:-x}`. Run `echo <A>`.", ["a", "b"]),
        ("Run `a=1`. Run `echo $a`. Run `ls` and save as **b**. Run `echo <b> $b`.", []),
        ("If it is down, run `echo $a`.\n\nRun `ls`. If that fails, run `echo $b`.", []),
        ("Run `echo $a`. Set **x** to `1`. If `x`, stop. Run `echo $b`.", ["a"]),
        ("## Rollback\n\nRun `echo $a`.", []),
        (block("", "mytool --on $a") + block("sh { excludeFromRunAll=true }", "echo $b"), []),
        ("Run `source env`. Run `echo $a <b>`.", ["b"]),
        ("Run `ssh <a>`. Run `echo $b`.", ["a"]),
        ("Follow [A](#a) with **a** = `1`.\n\n## A\n\nRun `echo $a $b`.", ["b"]),
        ("Run `echo $a`. Remember **a**.", []),
        ("---\ninputs: {a: {default: x}, b: {}, c: {}}\n---\nRun `echo $a <a> $A`. Expect `b`.", ["A", "b"]),
    ],
)
def test_sure_inputs(text, names):
    assert sure(text) == names


def test_what_omitted_sections_would_have_set_is_needed():
    text = "## A\n\nRun `a=$x`. Set **b** to `1`.\n\n## Rollback\n\nRun `echo $a`. Expect `b`."
    assert sure(text, ["rollback"]) == ["a", "b"]


def checked(text):
    def runbook(path):
        if path != "lib/other.md":
            raise BadInput("no such file", path)
        return program("## Tidy up")

    lookups = Lookups(runbook, lambda name: not name.startswith("missing"))
    return [f"{line}: {message}" for line, message, *_ in check(program(text), lookups)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Set **used** to `1`.\n\nExpect `usde > 1`.", "3: undefined variable usde; did you mean used?"),
        ('Say "$nope".', "1: undefined variable nope"),
        ("Run `NODE=a`. Run `echo $NDOE`. Run `echo $NDOE`.", "1: undefined variable NDOE; did you mean NODE?"),
        ("Run `echo $a`.\nRun `a=1`.", "1: the variable a is used before it is set"),
        ("Follow [A](#a).\nExpect `x`.\n\n## A\n\nSet **x** to `1`.", '2: undefined variable x: it belongs to "A"'),
        (block("sh", "echo )"), "4: not valid shell"),
        ("Expect `1 +`.", "1: `1 +` is not a valid expression"),
        ("Follow [A](#a).", "1: broken link: there is no section #a"),
        ("Follow [A](gone.md).", "1: broken link: gone.md: no such file"),
        (
            "Follow [A](lib/other.md#tidy-upp).",
            "1: broken link: book.md: there is no section or step called 'tidy-upp'",
        ),
        ("Stop.\nRun `a`.\nRun `b`.", "2: unreachable step: it comes after the stop at line 1"),
        ('## A\nFail "x".\n## B\n### C\nRun `a`.', "5: unreachable step"),
        ("Set **x** to `1`. If `x`, stop. Otherwise, return.\nRun `a`.", "2: unreachable step"),
        ("Run `ls | sudo missing-tool`. Run `missing-tool`.", "1: missing-tool is not installed"),
    ],
)
def test_check_reports(text, expected):
    (found,) = checked(text)
    assert found.startswith(expected)


@pytest.mark.parametrize(
    "text",
    [
        EVERYTHING,
        "Follow [A](./lib/other.md#tidy-up).",
        'Run `kubectl -n $NAMESPACE logs $POD`. Say "That was $POD".',
        "Run `NODE1=a; PODS=b`. Run `echo $NODE2 $POD`. Run `export NS=$NS`.",
        "## A\nRun `echo $pod`.\n## B\nRun `pod=b`.",
        "For **Windows** users, it differs.",
        "Run `echo $HOME <pod>`. Run `. ./env`. Run `echo $FROM_ENV`.",
        "Stop.\n\n- Always:\n  - Run `a`.",
        "## A\nReturn.\n## B\nRun `a`.",
        "## Rollback\nStop.\n## B\nRun `a`.",
        "Run `missing() { :; }`. Run `missing`. Run `./missing.sh`.",
        "Run `apt-get install missing`. Run `missing`.",
        "Run `ssh db1 missing`. Run `ssh db1`. Run `missing $THERE`.",
    ],
)
def test_check_is_quiet_about(text):
    assert checked(text) == []
