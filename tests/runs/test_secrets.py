"""A secret reaches the commands that need it, and nothing else: no screen, no report, and no byte of the store."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepwell.runtime.secrets.stream import MaskedStream
from stepwell.runtime.secrets.vault import Vault
from tests.runs.rig import HELD, NEVER, book, converse, crash, give_moo_a_shell, log, rendered, run, write
from tests.support import stepwell

SECRET = "hunter2-s3kr1t"
DECLARED = "---\ninputs:\n  pin: {secret: true}\n---\n"


@pytest.fixture(autouse=True)
def never_stored(folder, own_home):
    Path("vault").write_text(f"{SECRET}\n")
    yield
    assert_not_stored(own_home)
    if own_home.exists():
        assert not any("s3kr1t" in rendered(form) for form in ("md", "html", "json", "junit"))


def assert_not_stored(home):
    assert [path for path in home.rglob("*") if path.is_file() and b"s3kr1t" in path.read_bytes()] == []


def shown(done):
    assert "s3kr1t" not in done.stdout + done.stderr
    return done.stdout


def use(name):
    return f'echo "${name}" | tee -a log'


def declaring(*steps):
    return write("book.md", DECLARED + Path(book(*steps)).read_text())


@pytest.mark.parametrize("name", ["GITHUB_TOKEN", "client_secret", "PGPASSWORD", "API_KEY"])
def test_an_environment_value_is_known_by_its_name(name, monkeypatch):
    monkeypatch.setenv(name, SECRET)
    assert (shown(run(f"printenv {name} | tee log")), log()) == (f"[secret:{name}]\n", [SECRET])


@pytest.mark.parametrize(
    ("steps", "flags"),
    [
        ([], ["--var", f"token={SECRET}"]),
        ([], ["--var-file", "values.json"]),
        (["Run `cat vault` and save as **token**."], []),
        (["token=$(cat vault | tee /dev/stderr)"], []),
        (["source ./values.sh"], []),
        (["```neuro\n\\cat[to=token] vault\n```\n\nDone.", "token=${token%$'\\n'}"], []),
    ],
    ids=["var", "var-file", "saved", "assigned", "sourced", "cat"],
)
def test_inputs_saved_output_and_shell_variables(steps, flags):
    write("values.json", f'{{"token": "{SECRET}"}}')
    write("values.sh", f"token={SECRET}")
    done = run(*steps, use("token"), "Set **header** to `'Bearer ' + token`.", 'Say "$header".', flags=flags)
    assert (shown(done).splitlines()[-2:], log()) == (["[secret:token]", "Bearer [secret:token]"], [SECRET])


def test_it_stays_out_of_failures_long_output_shell_state_memory_and_replays(monkeypatch):
    monkeypatch.setenv("API_TOKEN", SECRET)
    done = run(
        'copy=$API_TOKEN; list=(a "$copy"); eval "f() { echo $copy; }"; mkdir "$copy"; cd "$copy"',
        'yes "$copy" | head -n 20000',
        "Remember **copy**.",
        "Expect `len(copy) == 14`.",
        "Expect `copy == 'other'`.",
    )
    assert shown(done) == "[secret:API_TOKEN]\n" * 20000
    assert all(part in done.stderr for part in ("is not remembered", "book.md:15", "[secret:API_TOKEN]"))
    assert shown(stepwell("replay")) == done.stdout
    refused = stepwell("memory", "set", "book.md", "password", SECRET)
    assert (refused.returncode, shown(refused)) == (2, "")


def test_scripts_and_moo_code(monkeypatch):
    monkeypatch.setenv("API_TOKEN", SECRET)
    give_moo_a_shell()
    script = "\\get-env API_TOKEN\n\\bash cat vault\n\\write[file=log, silent=true] ${_output}"
    assert (shown(stepwell("run", "-c", script)).count("[secret:API_TOKEN]"), log()) == (2, [SECRET])
    write("a.moo", 'notify(player, exec({"sh", "tee log"}, "is " + getenv("API_TOKEN"))[2]);')
    assert (shown(stepwell("run", "a.moo")), log()) == ("is [secret:API_TOKEN]\n", [f"is {SECRET}"])


def test_a_command_that_opens_a_host(monkeypatch):
    monkeypatch.setenv("SSH_PASSWORD", SECRET)
    shown(run("printenv GIVEN >log", flags=("--on", f"env GIVEN={SECRET} bash")))
    assert log() == [SECRET]


def test_a_literal_and_a_short_value_are_no_secrets_and_the_environment_is_not_stored(monkeypatch):
    monkeypatch.setenv("SHORT_TOKEN", "12345")
    monkeypatch.setenv("UNRELATED", SECRET)
    assert run("password=swordfish", "echo $password $SHORT_TOKEN").stdout == "swordfish 12345\n"


def test_text_that_looks_like_a_reference_fetches_nothing(monkeypatch):
    monkeypatch.setenv("API_TOKEN", SECRET)
    write("forged", "[secret:API_TOKEN]")
    run("echo $API_TOKEN", "Run `cat forged` and save as **text**.", use("text"))
    assert log() == ["[secret:API_TOKEN]"]


def test_a_value_that_is_split_across_chunks_of_real_output(monkeypatch):
    monkeypatch.setenv("API_TOKEN", SECRET)
    done = run('printf "a ${API_TOKEN:0:5}"; sleep 0.2; printf "${API_TOKEN:5} hunt"; sleep 0.2; echo ed')
    assert shown(done) == "a [secret:API_TOKEN] hunted\n"


@given(st.lists(st.sampled_from(["abcabcé", "cabé-xy", "abc", "é", "-xy", " "])), st.data())
def test_however_output_is_cut_it_is_masked_as_if_whole(pieces, data):
    vault, written = Vault(lambda secret: None), []
    vault.learn("a_token", "abcabcé", "input")
    vault.learn("b_token", "cabé-xy", "input")
    stream, raw = MaskedStream(vault, written.append), "".join(pieces).encode()
    while raw:
        size = data.draw(st.integers(1, 9))
        stream.feed(raw[:size])
        raw = raw[size:]
    stream.flush()
    assert "".join(written) == vault.hide("".join(pieces))
    assert "abcabcé" not in "".join(written)


def test_a_declared_one_is_read_without_echo_and_asked_for_again_on_resume(terminal):
    name = declaring(use("pin"), "test -e mended", use("pin"))
    status, first = converse(terminal("run", name, *NEVER), ("pin:", SECRET), ("abort:", "a"))
    Path("mended").touch()
    resumed, second = converse(terminal("resume"), ("so it was not stored):", SECRET), ("abort:", "r"))
    assert (status, resumed, log(), "s3kr1t" in first + second) == (1, 0, [SECRET] * 2, False)


@pytest.mark.parametrize("way", ["environment", "var"])
def test_after_a_crash_an_unattended_resume_must_be_given_it(way, start, own_home, monkeypatch):
    crash(start("run", declaring(HELD, use("pin")), *NEVER, "--var", f"pin={SECRET}"))
    assert_not_stored(own_home)  # with the write-ahead log still there
    stopped = stepwell("resume", "--interrupted", "skip")
    assert (stopped.returncode, "never stored: pin" in stopped.stderr) == (3, True)
    if way == "environment":
        monkeypatch.setenv("PIN", SECRET)
    done = stepwell("resume", "--interrupted", "skip", *["--var", f"pin={SECRET}"] * (way == "var"))
    assert (shown(done), log()) == ("[secret:pin]\n", ["held", SECRET])


@pytest.mark.parametrize("making", ["Run `cat vault` and save as **token**.", "token=$(cat vault)"])
def test_resume_offers_to_run_the_step_that_made_one(making, terminal, monkeypatch):
    stepwell("run", book(making, use("token")))
    write("vault", "renewed-s3kr1t")
    monkeypatch.setenv("KUBECONFIG", write("kube", "current-context: production"))
    status, screen = converse(terminal("resume", "--yes"), ("[s] skip:", "y"))
    assert (status, log(), "s3kr1t" in screen) == (0, ["renewed-s3kr1t"], False)
    assert screen.index("context is now production") < screen.index("Run the command that made it again?")


def test_a_typed_result_for_a_secret_variable(terminal):
    name = book("Run `false` and save as **token**.", use("token"))
    status, screen = converse(terminal("run", name, *NEVER), ("abort:", "m"), ("result:", SECRET))
    assert (status, log(), "[secret:token]" in screen) == (0, [SECRET], True)
