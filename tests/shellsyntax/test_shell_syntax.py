"""The parser, held against bash itself."""

import random
import subprocess

import pytest

from stepwell.engine.text import BadInput
from stepwell.runbook.analyser import analyse
from stepwell.shellsyntax.words import MAX_DEPTH

WHOLE = [
    "a; b && c || d &",
    "a |\n  b |\n\n  c",
    "a &&\n  # why\n  b",
    "a \\\n  b",
    "echo 'one\ntwo' \"three\nfour\" $'five\\'\nsix'",
    "cat <<EOF\n  $x\nEOFX\nrm y\n\nEOF",
    "cat <<'A' <<-B; echo hi\n'\nA\n\t\"\n\tB",
    "cat <<EOF | sort\nb\\\nEOF\nEOF",
    "x=$(cat <<EOF\n)\nEOF\n)",
    "if a; then\n  b\nelif c\nthen d\nelse\n  e\nfi > out",
    "for i in 1 2\ndo\n  echo done\ndone",
    "for i do echo; done",
    "for ((i = 0; i < 3; i++)); do :; done",
    "while read -r a; do\n  :\ndone < <(ls\n)",
    "case $x in\n  a|b) c ;;\n  (d) ;&\n  *) e\nesac",
    "x=$(case a in a) echo ')' ;; esac)",
    "f() {\n  local a=(1\n 2)\n}",
    "function g\n{ :; }",
    "(a\nb) && { c\n}",
    "[[ $a =~ ^(x|y)$ &&\n  $b < c ]]",
    'echo "${a:-"}"}" $((1 << 2)) `b \\`c\\``',
    "$((echo a) | cat)",
    "grep a$|wc # it's",
    "exec 3<>/dev/null {fd}>&-",
    "! time a",
]
BROKEN = [
    *("echo 'a", 'echo "a', "echo `a", "echo $(a", "echo ${a", "a |", "a &&", "| a", "a ;; b", "a & ; b", "fi", "do a"),
    *("if a; then b", "if; then a; fi", "for", "{ a }", "( )", "a (b)", "a > ", "case a in b) c", "f() a", "a; }"),
]


def bash_accepts(text):
    done = subprocess.run(["bash", "-n"], input=text, text=True, capture_output=True)
    return not done.returncode and not done.stderr


def accepts(text):
    try:
        analyse(text)
    except BadInput:
        return False
    return True


@pytest.mark.parametrize("text", WHOLE)
def test_a_logical_line_is_one_untouched_command(text):
    assert bash_accepts(text)
    found = analyse(f"# first\n\nbefore\n{text}\nafter", line=10)
    assert [command.text for command in found] == ["before", text, "after"]
    assert [command.line for command in found] == [12, 13, 14 + text.count("\n")]


@pytest.mark.parametrize("text", BROKEN)
def test_what_bash_refuses_is_refused(text):
    assert not bash_accepts(text)
    with pytest.raises(BadInput, match="not valid shell at line 7"):
        analyse(text, line=7)


def test_an_unterminated_here_document_names_its_line_and_marker():
    with pytest.raises(BadInput, match=r"line 2: the here-document is never ended.*END"):
        analyse("ls\ncat <<END\n END")


def test_random_token_soup_is_judged_and_split_as_bash_does():
    tokens = [
        *[
            "a",
            "b",
            "x=1",
            ";",
            "&&",
            "||",
            "|",
            "&",
            "(",
            ")",
            "{",
            "}",
            "if",
            "then",
            "fi",
            "while",
            "do",
            "done",
            ">f",
            "'q'",
            '"',
            "$(",
            "#c",
        ],
        "\n",
        "\n",
        "a",
        "b",
    ]
    chance, valid = random.Random(7), 0
    for _ in range(600):
        text = " ".join(chance.choices(tokens, k=chance.randint(1, 6)))
        assert accepts(text) == bash_accepts(text), text
        if accepts(text):
            valid += 1
            assert all(bash_accepts(command.text) for command in analyse(text)), text
    assert valid > 40


def test_nesting_has_a_limit():
    def nested(depth):
        return "echo " + "$(echo " * depth + ")" * depth

    assert analyse(nested(MAX_DEPTH))[0].risk == "read"
    with pytest.raises(BadInput, match="nested more than"):
        analyse(nested(MAX_DEPTH + 1))


@pytest.mark.parametrize(
    ("text", "reads", "sets"),
    [
        ("echo $a ${b} ${c%x} ${#d} ${e:?} \"$f\" '$g' \\$h $1 $$i", "a b c d e f", ""),
        ("echo ${a:-x} ${b-x} ${c:+x} ${d:=x} ${e:-$f}", "f", "d"),
        ("a=1; b=$a; export c=$c", "c", "a b c"),
        ("a=1 env", "", ""),
        ("a=1 b=2", "", "a b"),
        ("for i in $list; do echo $i; done", "list", "i"),
        ("read -r -p prompt a b; read -ra c", "", "a b c"),
        ("echo $(x=1; echo $x)", "", ""),
        ('[ -z "$a" ] || echo $a', "", ""),
        ("f() { local a=1; b=$c; }", "", "b"),
        ("cat <<E\n$a\nE", "a", ""),
        ("cat <<'E'\n$a\nE", "", ""),
        ("((n++)); printf -v out %s x", "", "n out"),
    ],
)
def test_variables(text, reads, sets):
    (command,) = analyse(text)
    assert (command.reads, command.sets) == (tuple(reads.split()), tuple(sets.split()))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("kubectl logs <pod name> -n <ns>", ["pod name", "ns"]),
        ("cp <a>:<b> '<c>' \"x <d>\" > <out e.g. x.csv>", ["a", "b", "c", "d", "out e.g. x.csv"]),
        ("<repo>/bin/show <FQDN|IP> </path/to/x> <<name>>", ["repo", "FQDN|IP", "/path/to/x", "name"]),
        ("ssh < host name >", ["host name"]),
        ("X='<\"Used By\" field>'", ['"Used By" field']),
        ("cat <<E\nname: <app>\nE", ["app"]),
        ("sort <in >out; sort < in > out; wc <in 2>/dev/null; diff <(a) <(b) >x", []),
        ("cat <<E >out\nE", []),
        ("echo '<b>x</b><br>' | grep -v '<none>' # <later>", []),
        ("awk '$1<5 && $2>3'; grep -P '(?<n>a)\\<b\\>'", []),
        ("git commit --author 'A <a@example.com>'; kubectl get -o '{{.a}}'", []),
    ],
)
def test_placeholders(text, names):
    (command,) = analyse(text)
    assert [slot.name for slot in command.slots] == names
    assert all(text[slot.start] + text[slot.end - 1] == "<>" for slot in command.slots)


@pytest.mark.parametrize(
    ("text", "nested"),
    [
        ("ssh <host> 'ls <dir>'", [False, True]),
        ("ssh <host> ls <dir>", [False, True]),
        ("sudo -u <user> sh -c 'ls <dir>'", [False, True]),
        ("eval ls <dir>", [True]),
        ("echo ls <dir> | sh", [True]),
        ("ssh <host> <<E\nls <dir>\nE", [False, True]),
        ("kubectl exec <pod> -- ls <dir>", [False, False]),
        ('C="echo <v>"; D=<w>\neval "$C"', [True, False]),
        ('A=<v>\nexport B="x $A"\nssh db1 "ls ${B%/}"', [True]),
        ('for d in <dirs>; do sh -c "ls $d"; done', [True]),
        ('C=(ls <dir>)\n"${C[@]}"', [True]),
        ("D=<dir>\nssh db1 <<E\nls $D\nE", [True]),
        ("D=<dir>\nssh db1 <<'E'\nls $D\nE", [False]),
        ('D=<dir>; ls "$D"; sh -c \'ls "$1"\' - "$D"', [False]),
    ],
)
def test_a_placeholder_that_another_shell_reads_is_marked(text, nested):
    assert [slot.nested for slot in analyse(text)[0].slots] == nested
