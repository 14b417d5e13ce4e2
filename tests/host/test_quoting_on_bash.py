"""Whatever a value holds and whatever stands around it, real shells read it back exactly."""

import os
import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.signals import Failure
from tests.support import need

# Each prints [VALUE], where § is the value's place. `p` prints each of its arguments in brackets.
POSIX = [
    "p §",
    "p '§'",
    'p "§"',
    'p $empty§""',
    'p "$empty§"',
    'v=§; p "$v"',
    'printf %s "$(p §)"',
    "printf %s \"$(p '§')\"",
    'printf %s "$(printf %s "$(p "§")")"',
    'printf %s "$(case a in a) p §;; esac)"',
    'printf %s "$( (:); p § )"',
    'v=`p §`; printf %s "$v"',
    'v=`p "§"`; printf %s "$v"',
    'v="`p \'§\'`"; printf %s "$v"',
    'v="`p \\"§\\"`"; printf %s "$v"',
    'v=`w=\\`p §\\`; printf %s "$w"`; printf %s "$v"',
    'p ${unset:-§}""',
    'p ${unset:-"§"}""',
    'p "${unset:-§}"',
    'p "${unset:-"§"}"',
    'p "${unset:-${other:-§}}"',
    'v=§§; p "${v#§}"',
    "# it's § here\np §",
    ": a#b \\# $# ${#empty} \\' \"'\" '\"'; p §",
    ": $((1 << 2)); p §",
    "case § in §) p §;; esac",
    'for v in §; do p "$v"; done',
    ": <<A <<'B'\nit's\nA\n\"\nB\np §",
]
BASH = [
    "p $'§'",
    'p $"§"',
    "p $'\\''§ | sed \"1s/'//\"",
    "cat <(p §)",
    'a=(§); p "${a[@]}"',
    'v=x; p "${v/x/§}"',
    "[[ § == § && a§ =~ ^a§$ ]] && p §",
    "p {§,§} | head -c $(p § | wc -c)",
]
# These end the line as well, and may refuse a value that would end the document.
DOCUMENTS = [
    "cat <<EOF\n[§]\nEOF",
    "cat <<'EOF'\n[§]\nEOF",
    "cat <<\\EOF | cat\n[§]\nEOF",
    "cat <<-EOF\n\t[§]\n\tEOF",
    "cat <<EOF\n[$empty§]\nEOF",
    "cat <<EOF\n$(p §)\nEOF",
    "cat <<EOF\n`p §`\nEOF",
    "cat <<EOF\n[${unset:-§}]\nEOF",
    'v=$(cat <<EOF\n[§]\nEOF\n); printf "%s\\n" "$v"',
    "v=$(cat <<'EOF'\n[§]\nEOF\n); printf '%s\\n' \"$v\"",
    'v=`cat <<EOF\n[§]\nEOF\n`; printf "%s\\n" "$v"',
]
PIECES = [
    *"'\"\\$`\n\t !#&()*,/;<=>?[]{|}~%-a1é\r",
    "$(touch x)",
    "`touch x`",
    "; touch x",
    "EOF",
    "\nEOF\n",
    "done",
    "..",
]
VALUES = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


def fill(template, value):
    parts = [part for source in template.split("§") for part in (source, value)]
    return ShellText(tuple(parts[:-1])).render()


def check(shell, templates, value, directory):
    expected, script = {}, "p() { printf '[%s]' \"$@\"; }; empty=\n"
    for template in templates:
        try:
            script += f"{fill(template, value)}\nprintf '\\0'\n"
        except Failure:
            assert template in DOCUMENTS
            assert any(part in value for part in ("\nEOF", "\n\t", "\\\n")) or ("${" in template and '"' in value)
        else:
            expected[template] = f"[{value}]" + "\n" * (template in DOCUMENTS)
    environment = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
    ran = subprocess.run([need(shell), "-c", script], capture_output=True, cwd=directory, env=environment)
    assert dict(zip(expected, ran.stdout.decode().split("\0"), strict=False)) == expected, ran.stderr
    assert not list(directory.iterdir())


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("quoting")


@settings(max_examples=120)
@given(VALUES)
@example("a b; $(touch x)")
@example("")
def test_bash_reads_a_value_back_exactly(directory, value):
    check("bash", POSIX + BASH + DOCUMENTS, value, directory)


@settings(max_examples=40)
@given(VALUES)
@example("a b; $(touch x)")
def test_so_does_a_posix_shell(directory, value):
    check("dash", POSIX + DOCUMENTS, value, directory)
