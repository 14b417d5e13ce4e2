import pytest

from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.signals import Failure


def fill(template, value):
    parts = [part for source in template.split("§") for part in (source, value)]
    return ShellText(tuple(parts[:-1])).render()


def test_source_is_left_as_it_is():
    assert ShellText.of("echo 'it\\'s $(").render() == "echo 'it\\'s $("


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("kubectl logs §", "web-7d4b9/app.v2"),
        ("kubectl get pods -l §", "app=web,tier=front"),
        ("ssh admin@§", "db1.example.com"),
        ("ls /home/§/logs", "zoë"),
        ("echo '§'", "a b; $(c)"),
        ('echo "§"', "it's a b"),
        ("echo $((§ + 1)) ${x:§} {1..§}", "42"),
        ("echo $(( $(wc -l < §) + 1 ))", "/var/log/syslog"),
        ("[[ $(ls § | wc -l) -gt 0 ]]", "/var/log"),
        ("seen[§]=1", "db-1"),
        ("cat <<'EOF'\n§\nEOF", "$(a) EOF"),
        ("echo ${x:-§} # §", "main"),
    ],
)
def test_values_that_need_no_quotes_get_none(template, value):
    assert fill(template, value) == template.replace("§", value)


@pytest.mark.parametrize(
    ("template", "value", "expected"),
    [
        ("echo §", "a b; $(touch x)", "echo 'a b; $(touch x)'"),
        ("echo §", "", "echo ''"),
        ("echo §", "~", "echo '~'"),
        ("echo §>log", "2", "echo '2'>log"),
        ("§ ls", "PATH=.", "'PATH=.' ls"),
        ("if a; then §; fi", "fi", "if a; then 'fi'; fi"),
        ("echo {a,§}", "b,c", "echo {a,'b,c'}"),
        ("[[ a =~ § ]]", "a.b", "[[ a =~ 'a.b' ]]"),
        ("echo $dir§", "x", "echo ${dir}x"),
        ('echo "$§"', "HOME", 'echo "\\$HOME"'),
        ('echo "DOMAIN\\§"', '"', 'echo "DOMAIN\\\\\\""'),
        ("echo $'\\x4§'", "1", "echo $'\\x4'$'1'"),
        ("echo $'\\§'", "n", "echo $'\\\\n'"),
        ("echo ${x:§}", "-1", "echo ${x: -1}"),
        ("ls # §", "a\nrm b", "ls # a\n# rm b"),
    ],
)
def test_a_value_never_becomes_syntax(template, value, expected):
    assert fill(template, value) == expected


@pytest.mark.parametrize(
    ("template", "value", "reason"),
    [
        ("echo §", "a\0b", "NUL"),
        ("echo $((§))", "a[$(touch x)]", "whole number"),
        ('(( n = "§" ))', "x", "whole number"),
        ("echo $[§]", "1+1", "whole number"),
        ("for ((i = 0; i < §; i++)); do :; done", "", "whole number"),
        ("echo $(( ${n:-§} ))", "x", "whole number"),
        ("echo ${x:0:§}", "x", "whole number"),
        ("[[ § -gt 1 ]]", "a[$(touch x)]", "whole number"),
        ('if [[ -n a && 1 -eq "§" ]]; then :; fi', "x", "whole number"),
        ("let n=§", "x", "whole number"),
        ("echo ${a[§]}", "$(touch x)", "subscript"),
        ('a["§"]=1', "$(touch x)", "subscript"),
        ("a=([§]=1)", "$(touch x)", "subscript"),
        ("[[ -v § ]]", "a[$(touch x)]", "plain word"),
        ("echo ${§}", "HOME", "name"),
        ("echo \"${x:-'§'}\"", "a b", "plain word"),
        ("cat <<§\na\n§", "b", "delimiter"),
        ("cat <<EOF\n§\nEOF", "EOF", "delimiter, EOF"),
        ("cat <<EOF\nE§\nEOF", "OF", "delimiter, EOF"),
        ("cat <<EOF\nE\\\n§\nEOF", "OF", "delimiter, EOF"),
        ("cat <<'EOF'\n§\nEOF", "a\nEOF\ntouch x", "delimiter, EOF"),
        ("x=$(cat <<'EOF'\n§\nEOF\n)", "EOF); touch x", "delimiter, EOF"),
        ("cat <<-EOF\n\t§\nEOF", "\tindented", "tabs"),
        ("$(" * 2000 + "§", "a b", "not valid shell"),
        ("a[1 + §]=x", "$(touch x)", "subscript"),
        ("cat <<EOF\n$(\n§\nEOF", "a b", "not valid shell"),
    ],
    ids=lambda text: text[:30].replace("\0", ""),
)
def test_what_no_quoting_can_promise_is_refused(template, value, reason):
    with pytest.raises(Failure, match=reason):
        fill(template, value)


def test_a_refusal_does_not_show_the_value():
    with pytest.raises(Failure) as refusal:
        fill("echo $((§))", "hunter2-secret")
    assert "hunter2" not in str(refusal.value)
