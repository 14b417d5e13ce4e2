"""Which code runs, which is a question, and which is no step."""

import pytest

from tests.runbook.reader.rig import block, commands, outline, problems, program, steps


def decisions(text):
    return [(step.decision, step.command) for step in commands(text)]


@pytest.mark.parametrize(
    ("tag", "code", "decision"),
    [
        ("sh", "mytool deploy", "run"),
        ("BASH", "# why\nls\nnosuchtool\necho done", "run"),
        ("sh", "{\n  ls\n} > out", "run"),
        ("sh", "cat <<E\n$ not a prompt\nNAME   AGE\nE", "run"),
        ("sh", "log() { :; }\nlog this is fine", "run"),
        ("sh", "[ -f x ] && cp\ta\tb", "run"),
        ("", "kubectl get pods", "run"),
        ("", "mytool sync --all", "ask"),
        ("console", "oc get pods", "run"),
        ("", 'LANG=C TZ="Europe/Oslo" ls -l', "run"),
        ("python", "print(1)", "ask"),
        ("js", "console.log(1)", "ask"),
        ("sh", "echo 'never closed", "ask"),
        ("sh", "tar [options] <file>", "ask"),
        ("sh", "rm -rf a \\ \n--dry-run", "ask"),
        ("sh", "kubectl delete pod web \u2013dry-run=client", "ask"),
        ("sh", "grep \u201cout of memory\u201d log", "ask"),
        ("sh", "echo 'a \u201cb\u201d' # c \u2014d", "run"),
        ("sh", "deploy to prod", "ask"),
        ("sh", "hostname\nweb-01", "ask"),
        ("yaml", "kind: Pod", None),
        ("promql", "up", None),
        ("sh", "# rm -rf /\n# TODO", None),
        ("sh", '{\n  "a": 1\n}', None),
        ("sh", "NAME    READY\nweb     1/1", None),
        ("sh", "Oct 18 19:39:36 host chronyd[1]: stepped", None),
        ("sh", "port = 80", None),
        ("sh", 'pod "web" deleted', None),
        ("sh", "node_load1 > 4", None),
        ("sh", "nameserver 10.0.0.1", None),
        ("sh", "ip route 0.0.0.0/0 10.0.0.1", None),
        ("sh", "mytool {start|stop}", "ask"),
        ("sh", "mytool2 # this is for the cache", "run"),
        ("", "appctl status", "run"),
        ("", "REGION=eu", "ask"),
        ("sh", "root@pod:/$", None),
        ("", "make sure the pod is up", None),
        ("bash", "switch(config)# ssh server vrf default", None),
        ("bash", "sw-leaf-001# ping 10.0.0.1", None),
        ("console", "rate(http_requests_total[5m])", None),
        ("console", "update.go:26] Rebooting node", None),
        ("markdown", "$ ls", None),
    ],
)
def test_blocks(tag, code, decision):
    assert decisions(block(tag, code)) == ([(decision, code)] if decision else [])


@pytest.mark.parametrize(
    ("code", "command"),
    [
        ("$ ls\nrm x\n$ pwd\n/", "ls\npwd"),
        ("$ ls \\\n  -l\ntotal 0", "ls \\\n  -l"),
        ("$ ls \\\n> -l\ntotal 0", "ls \\\n-l"),
        ("$ cat <<E\n$ a\n  b\nE\n$ a", "cat <<E\n$ a\n  b\nE\na"),
        ("$ for i in 1; do\n>   echo $i\n> done\n1", "for i in 1; do\n  echo $i\ndone"),
        ("$ echo 'a\nb'\na", "echo 'a\nb'"),
        ("  (venv) $ ls", "ls"),
        ("me@laptop:~/src$ ls\nit's output", "ls"),
        ("$> ls", "ls"),
        ("% ls", "ls"),
        ("➜  src git:(main) ls -l", "ls -l"),
    ],
)
@pytest.mark.parametrize("tag", ["", "console", "bash"])
def test_only_prompted_lines_run(tag, code, command):
    assert decisions(block(tag, code)) == [("run", command)]


def test_commands_keep_their_lines_in_the_file():
    (step,) = commands("1. Look:\n\n   ```console\n   $ ls\n   a\n\n   $ cat \\\n     a\n   ```")
    assert (step.line, step.end_line, [each.line for each in step.commands]) == (4, 8, [4, 7])


def test_output_after_an_unprompted_command_is_left_out():
    (step,) = commands(block("sh", "kubectl get pods\n\nNAME   READY\nweb    1/1\nworker running"))
    assert (step.decision, step.command) == ("run", "kubectl get pods")
    assert "line 6" in step.reason


def test_a_block_that_loses_a_line_between_commands_is_a_question():
    assert decisions(block("sh", "rm a\nTHEN\nrm -f b")) == [("ask", "rm a\nrm -f b")]


@pytest.mark.parametrize("tag", ["", "text"])
@pytest.mark.parametrize("line", ['level=fatal msg="no \\"db\\" host"', "ts=12 level=info", "reason='out of memory'"])
def test_a_log_line_of_keys_and_values_never_runs_unasked(tag, line):
    assert ("run", line) not in decisions("This may happen when running the setup:\n\n" + block(tag, line))


def test_roots_prompt_is_a_question():
    assert decisions(block("console", "# lsof -n\nCOMMAND  PID")) == [("ask", "lsof -n")]
    assert decisions(block("", "# ps ax\nPID   COMMAND\nnginx -g x")) == [("ask", "ps ax")]
    assert decisions(block("console", "$ sudo -i\n# lsof -n")) == [("run", "sudo -i"), ("run", "lsof -n")]
    assert decisions(block("console", "$ ssh db1 ls\n# lsof -n")) == [("ask", "ssh db1 ls\nlsof -n")]


@pytest.mark.parametrize(
    ("lead", "code", "decision"),
    [
        ("Example output:", "active", None),
        ("Example output:", "$ rm x", "ask"),
        ("Example output (when run as root):", "Member added\nNAME=a", None),
        ("## Expected output", "kill 1", "ask"),
        ("The cron job runs the following:", "find /tmp -delete", "ask"),
        ("Example `ifcfg` file:", "MODE=auto", "ask"),
        ("You should see:", "active", None),
        ("It should return:", "active", "ask"),
        ("Add the following to `~/.bashrc`:", "export A=1", None),
        ("Do not run this:", "rm -rf /", "ask"),
        ("(`sw-spine#`) Restart BGP:", "clear ip bgp all", None),
        ("Run this to see the errors:", "mytool errors", "run"),
        ("Check the output of:", "df", "run"),
    ],
)
def test_the_sentence_before_a_block_counts(lead, code, decision):
    assert [step.decision for step in commands(block("sh", code, lead))] == ([decision] if decision else [])


@pytest.mark.parametrize(
    ("sentence", "decision"),
    [
        ("Run `mytool`.", "run"),
        ("To free space, run `apt-get clean` as root.", "run"),
        ("Check the events via `kubectl -n $NS describe pod $POD`.", "run"),
        ("Restart it: `sudo service app restart`", "run"),
        ("Restart it by running `sudo service app restart`.", "run"),
        ("Remove them all, running or not: `docker rm -f a b`", "run"),
        ("Check it with `/opt/prom/promtool check config`.", "run"),
        ("You can also run `apt-get clean`.", "ask"),
        ("You can restart it with `sudo service app restart`.", "ask"),
        ("It is public, as if you had run `npm access public`.", "ask"),
        ("Once there (be sure) run the script `/root/recover.sh`", "run"),
        ("Can you see it in `ps aux | grep app`?", "ask"),
        ("Cron may run `rm -rf /tmp/cache` nightly.", "ask"),
        ("Example: `knife node delete -y web1`", "ask"),
        ("- `kubectl get pods -A`", "run"),
        ("| Restart | run `systemctl restart app` |", "ask"),
        ("Run `ls \u2014all`.", "ask"),
        ("Use `kubectl exec` to enter the pod.", None),
        ("Do not run `rm -rf /var/lib/app`.", None),
        ("Never use `kubectl delete ns prod`.", None),
        ("Check the `mountpoint` label with `journalctl`.", None),
        ("Run `SELECT 1`.", None),
        ("See [`rm -rf x`](https://example.com).", None),
        ("Fine. <!-- Run `rm x`. -->", None),
    ],
)
def test_inline_code(sentence, decision):
    assert [step.decision for step in commands(sentence)] == ([decision] if decision else [])


def test_inline_code_has_its_own_line():
    assert [step.line for step in commands("Look.\nThen run\n`ls -l` and then `df -h`.\n\nRun `id`.")] == [3, 3, 5]


def test_a_command_that_the_next_block_spells_out_runs_once():
    assert decisions(block("sh", "kubectl get pods -A", "Run `kubectl get pods`:")) == [("run", "kubectl get pods -A")]
    assert decisions(block("sh", "/opt/bin/fix.sh", "Run `fix.sh` to mend it.")) == [("run", "/opt/bin/fix.sh")]


def test_code_with_no_tag_is_a_question_unless_it_is_plainly_a_command():
    assert decisions("Look:\n\n    oc get pods | grep mgr\n") == [("run", "oc get pods | grep mgr")]
    assert decisions("It left this warning:\n\n    rm -rf /srv/cache\n") == [("ask", "rm -rf /srv/cache")]
    assert decisions("Look.\n\nkubectl get pods -n web") == [("ask", "kubectl get pods -n web")]


@pytest.mark.parametrize(
    "text",
    [
        "<!--\n```sh\nrm x\n```\n-->",
        "Old way: <!--\n\n```sh\nrm x\n```\n\n-->",
        "1. Step\n   <!--\n```sh\nrm x\n```\n-->",
        "````markdown\n```sh\nrm x\n```\n````",
    ],
)
def test_hidden_and_quoted_code_is_no_step(text):
    assert decisions(f"{text}\n\nRun `ls`.") == [("run", "ls")]


def test_a_fence_that_markdown_would_lose_is_still_found():
    assert decisions("<details>\n<summary>More</summary>\n```sh\nls\n```\n</details>") == [("run", "ls")]
    assert decisions("!!! note\n\n    ```sh\n    ls\n    ```") == [("run", "ls")]
    assert decisions("Look:\n     ```sh\n     ls\n     ```") == [("ask", "ls")]


def test_invalid_shell_is_a_warning_and_keeps_its_risk():
    text = block("sh", "rm -rf <dir>\necho )")
    assert [(step.risk, len(step.commands[0].slots)) for step in commands(text)] == [("destroy", 1)]
    assert problems(text) == ["5 warning: not valid shell: unexpected `)`"]


def test_an_unterminated_here_document_is_an_error():
    assert problems(block("sh", "ls\ncat <<E\nx")) == [
        "5 error: the here-document is never ended: no line holds only E"
    ]


def test_blanks_before_a_here_documents_end_are_named():
    assert "blanks around it" in problems(block("sh", "cat <<E\nx\n E"))[0]


@pytest.mark.parametrize("code", ["cat <<E \\\n  >a\nx\nE\nls", "$ cat <<'E'\n> x\n> E", "cat <<-E\n\tx\n\tE"])
def test_a_here_document_that_was_saved_with_trailing_spaces(code):
    clean = block("sh", code)
    padded = clean.replace("\n", "  \n")
    assert (decisions(padded), problems(padded)) == (decisions(clean), [])


def test_a_here_document_that_ends_cleanly_keeps_its_trailing_spaces():
    assert decisions(block("sh", "cat <<E\nx \nE")) == [("run", "cat <<E\nx \nE")]


@pytest.mark.parametrize("pipe", ["&#124;", "\\|", "|"])
def test_a_code_element_in_a_table(pipe):
    assert decisions(f"|what|how|\n|-|-|\n|Count|<code>ls -a {pipe} wc -l</code>|") == [("ask", "ls -a | wc -l")]


def test_an_unclosed_fence_is_a_question():
    assert decisions("```sh\nls\n") == [("ask", "ls")]
    assert problems("```sh\nls\n") == ["1 warning: this fence is never closed"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("If it is down, run `reboot`.", ["command?"]),
        ("Run `reboot` if it is down.", ["command?"]),
        ("1. Run `reboot`. Only do this if it is down.", ["command?"]),
        ("(Optional) Tidy up:\n```sh\nls\n```", ["command?"]),
        ("Restart it, if needed:\n```sh\nls\n```\nLook:\n```sh\nls\n```", ["command?", "command"]),
        ("If it is down:\n```sh\nls\n```\nThen:\n```sh\nls\n```", ["if?", ["command", "command"]]),
        ("If it is down:\n\n1. Run `a`.\n2. Run `b`.\n\nRun `c`.", ["if?", ["command", "command"], "command"]),
        ("1. If it is down:\n   - Run `a`.\n2. Run `b`.", ["command?", "command"]),
        ("1. Tidy up.\n\n   Skip this step if it is tidy.\n\n   ```sh\n   ls\n   ```", ["command?"]),
        ("Look:\n\n> Note: if it is slow, wait.\n\n```sh\nls\n```", ["command"]),
        ("Promote it:\n\n> **Warning**: only when the primary is down.\n\n```sh\nls\n```", ["command?"]),
        ("Check if it is up:\n```sh\nls\n```", ["command"]),
        ("This alert fires if the disk is full.\n```sh\nls\n```", ["command"]),
        ("If it is empty, all is well.\n\nList the pods:\n```sh\nls\n```", ["command"]),
    ],
)
def test_conditions_in_prose_are_questions(text, expected):
    assert outline(text) == expected


def test_an_example_is_a_question_unless_it_only_reads():
    assert [doubt.kind for doubt in commands(block("sh", "rm x", "For example:"))[0].doubts] == ["example"]
    assert not commands(block("sh", "ls x", "For example:"))[0].doubts


@pytest.mark.parametrize("info", ['sh {"name":"x","timeout":"2m","save":"out"}', "sh { name=x timeout=120 save=out }"])
def test_attributes_in_both_spellings(info):
    (step,) = commands(block(info, "ls"))
    assert (step.name, step.timeout, step.save) == ("x", 120, "out")


def test_every_attribute():
    info = 'sh { cwd=/opt background=true interactive=false excludeFromRunAll=true retries=2 on="ssh db1" risk=read }'
    (step,) = commands(block(info, "vim x"))
    assert (step.cwd, step.background, step.terminal, step.excluded, step.retries) == ("/opt", True, False, True, 2)
    assert (step.on, step.elsewhere, step.risk, step.commands[0].risk) == ("ssh db1", True, "read", "read")
    assert commands(block('sh {"ignore": true}', "ls")) == []
    (script,) = commands(block('ruby {"interpreter": "ruby"}', "puts 1\nputs 2"))
    assert (script.decision, script.interpreter, len(script.commands)) == ("run", "ruby", 1)
    assert [(step.decision, step.interpreter) for step in commands(block("py { name=x }", "1"))] == [("run", "python3")]


@pytest.mark.parametrize(
    ("info", "expected"),
    [
        ('sh {"on": "ssh db1"', "error: bad fence attributes"),
        ("sh {on: ssh db1}", "error: bad fence attributes"),
        ("sh { timeout=soon }", "error: the attribute timeout must be"),
        ("sh { risk=low }", "error: the attribute risk must be"),
        ("sh { timout=5 }", "warning: there is no attribute timout; did you mean timeout?"),
    ],
)
def test_bad_attributes(info, expected):
    (problem,) = problems(block(info, "ls"))
    assert problem.startswith(f"3 {expected}")


def test_moo_and_neuro_fences_are_code_steps():
    found = steps(block("moo { save=x }", "return 1;") + block("NEURO", "\\echo a"))
    assert [(step.language, step.line, step.save) for step in found] == [("moo", 4, "x"), ("neuro", 9, "")]


def test_inputs():
    text = """\
        Replace LATEST with the version:

        ```sh
        A=1; echo <Pod Name> $A $B $HOME LATEST '{{ .x }}' $later
        ```

        Replace `old` with `new` in the file:

        ```sh
        later=1; sed s/old/new/ <pod-name>
        ```
        """
    found = {(each.name, each.kind) for each in program(text).inputs}
    assert found == {("Pod Name", "placeholder"), ("LATEST", "placeholder"), ("B", "variable"), ("later", "variable")}
