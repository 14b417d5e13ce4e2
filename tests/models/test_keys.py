"""Keys from .env files, and the ones that a script chooses."""

import os
from pathlib import Path

import pytest

from tests.models.rig import call, failure_of
from tests.models.standin import Refuse, StandIn
from tests.support import stepwell

GPT, KEY = "openai:gpt-4o", "from-the-file-5f0c3a52"


@pytest.fixture
def keyless(server, monkeypatch):
    for name in ("OPENAI", "ANTHROPIC", "GEMINI"):
        monkeypatch.delenv(f"{name}_API_KEY")
    return server


def keys_received(server):
    return [each.headers.get("authorization", "").removeprefix("Bearer ") for each in server.received]


@pytest.mark.parametrize(
    "saved",
    [
        f"OPENAI_API_KEY={KEY}".encode(),
        f"# keys\r\nnot a setting\r\nexport OPENAI_API_KEY = '{KEY}'  # mine\r\n".encode("utf-8-sig"),
        f'NEURO_OPENAI_API_KEY="{KEY}"\r\n'.encode("utf-16"),
    ],
    ids=["plain", "untidy", "utf-16"],
)
def test_a_key_is_read_from_the_file(keyless, saved):
    Path(".env").write_bytes(saved)
    call(GPT)
    assert keys_received(keyless) == [KEY]


def test_the_environment_comes_first_then_the_local_file_then_the_users(server, monkeypatch):
    users = Path(os.environ["XDG_CONFIG_HOME"], "stepwell/.env")
    users.parent.mkdir(parents=True)
    users.write_text("OPENAI_API_KEY=users")
    Path(".env").write_text("OPENAI_API_KEY=local")
    for remove in (lambda: monkeypatch.delenv("OPENAI_API_KEY"), Path(".env").unlink, Path(".env").mkdir):
        call(GPT)
        remove()
    call(GPT)
    assert keys_received(server) == ["key-for-openai", "local", "users", "users"]


def test_a_script_chooses_among_keys(server):
    Path(".env").write_text(f"WORK_OPENAI_KEY={KEY}")
    call(GPT, key_sources={"openai": "local.WORK_OPENAI_KEY"})
    reply = call(GPT, key_sources={"openai": "local.OPENAI_API_KEY"})
    assert reply.warnings == ("there is no local.OPENAI_API_KEY, so OPENAI_API_KEY is used",)
    assert "no key os.WORK_OPENAI_KEY" in failure_of(GPT, key_sources={"openai": "os.WORK_OPENAI_KEY"}).message
    call(GPT, server.url, key_sources={"openai": "local.WORK_OPENAI_KEY"})
    assert keys_received(server) == [KEY, "key-for-openai", ""]


def test_a_file_cannot_send_the_environments_key_elsewhere(server):
    with StandIn() as other:
        addresses = f"OPENAI_BASE_URL={other.url}\nSTEPWELL_MODEL_URL={other.url}\nHTTP_PROXY={other.root}"
        Path(".env").write_text(addresses)
        call(GPT)
        assert (keys_received(server), other.received) == (["key-for-openai"], [])
        Path(".env").write_text("STEPWELL_MODEL_API_KEY=${OPENAI_API_KEY}")
        call("tiny", other.url)
        assert "key-for" not in str(other.received)


def test_a_gateways_key_does_not_go_to_another_address(keyless, monkeypatch):
    with StandIn() as gateway:
        Path(".env").write_text(f"OPENAI_API_KEY={KEY}\nOPENAI_BASE_URL={gateway.url}")
        assert "set OPENAI_BASE_URL in the environment" in failure_of(GPT).message
        monkeypatch.setenv("OPENAI_BASE_URL", gateway.url)
        call(GPT)
        assert (keys_received(gateway), keyless.received) == ([KEY], [])


def test_a_file_that_cannot_be_read_is_named_only_when_a_key_is_needed(keyless):
    Path(".env").write_bytes(b"\0\1\2")
    assert ".env:1: this is a binary file" in failure_of(GPT).message
    assert call("tiny", keyless.url).answer()


def test_the_default_model_is_that_of_a_provider_with_a_key(keyless):
    assert "no model is set" in failure_of(None, may_default=True).message
    Path(".env").write_text(f"GEMINI_API_KEY={KEY}")
    assert call(None, may_default=True).usage.model.startswith("gemini:")
    assert "no model is set" in failure_of(None).message


def test_a_key_from_a_file_reaches_neither_the_screen_nor_the_store(keyless, own_home):
    Path(".env").write_text(f"WORK_OPENAI_KEY={KEY}")
    keyless.script.append(Refuse(401, f"{KEY} is wrong"))
    keyless.will_say(f"Your key is {KEY}.")
    lines = (
        r"\cat[to=file] .env",
        r"\bash cat .env",
        r"\llm-api-activate[provider=openai, key=local.WORK_OPENAI_KEY]",
        r"\config-path",
        r"\try \send ${file}",
        r"\get _error",
        r"\send again",
        r"\echo ${_debug_network}",
        r"\send and again",
        r"\write[file=copy] ${file}",
    )
    first = stepwell("run", "-c", "\n".join(lines), "--max-tokens", "10")
    resumed = stepwell("resume", "--max-tokens", "5000")
    assert (first.returncode, resumed.returncode, keys_received(keyless)) == (3, 0, [KEY] * 3)
    assert Path("copy").read_text() == Path(".env").read_text()
    assert KEY not in str([first, resumed, [each.body for each in keyless.received]])
    assert not any(KEY.encode() in path.read_bytes() for path in own_home.rglob("*") if path.is_file())
