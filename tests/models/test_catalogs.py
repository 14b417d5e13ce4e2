"""The catalogs, and that what we say of models agrees with the libraries' data."""

import asyncio
import os
from pathlib import Path

import pytest

from stepwell.commands.chats.codes import CODED_MODELS
from stepwell.engine.effects.providers import HOSTED, split_model
from stepwell.engine.notices import Remarked
from stepwell.host.models.catalog import current_models
from stepwell.host.models.choice import Endpoint
from stepwell.host.models.clients import connect
from stepwell.host.models.transport import Transport
from tests.commands.rig import run

# The library lists these under their dated names only.
DATED = {"claude-sonnet-4-0": "claude-sonnet-4-20250514", "claude-opus-4-1": "claude-opus-4-1-20250805"}


def retirement_in_library(model):
    provider, name = split_model(model)
    endpoint = Endpoint(provider, DATED.get(name, name), "http://127.0.0.1:1", None, 1, hosted=True)
    found = asyncio.run(connect(endpoint, Transport(endpoint), {})).profile.get("deprecation")
    return found and (str(found.retirement_date), found.replacement)


@pytest.mark.parametrize("row", CODED_MODELS, ids=lambda row: row.model)
def test_a_codes_retirement_is_the_one_in_the_library(row):
    assert row.retirement == retirement_in_library(row.model)


@pytest.mark.parametrize("provider", HOSTED, ids=lambda provider: provider.name)
def test_a_default_model_is_current(provider):
    model = f"{provider.name}:{provider.default_model}"
    assert model in [each.model for each in current_models()]
    assert retirement_in_library(model) is None


def test_a_retired_code_says_so_at_once(server):
    (warning,) = run(r"\model-new[catalog_id=CO4] old").notices(Remarked)
    assert warning.text.endswith("was retired on 2026-06-15; its successor is anthropic:claude-opus-4-8")


def test_the_model_catalog_is_filtered_and_sorted(server):
    found = run(r"\model-catalog[provider=anthropic, search=SONNET]")["_output"]
    current, coded = (table.splitlines()[1:] for table in found.split("\n\n"))
    assert all(line.startswith("anthropic:claude-sonnet") and "000" in line for line in current)
    assert [line.split()[0] for line in coded] == ["CS37", "CS4", "CS45"]
    assert "retired on 2026-11-30" in coded[-1]
    assert run(r"\model-catalog[search=gm25p]").lines[1].startswith("GM25P")
    assert run(r"\model-catalog[search=nothing]").lines == ["No models found."]
    assert "invalid provider" in run(r"\model-catalog[provider=acme]").error


def test_the_provider_catalog_is_filtered_and_sorted(server):
    assert [line.split()[1] for line in run(r"\provider-catalog[provider=openai]").lines[1:]] == ["OAC", "OAR"]
    assert [line[:6] for line in run(r"\provider-catalog[sort=name]").lines[1:3]] == ["anthro", "local "]


def test_config_path_says_where_keys_are_and_not_what(server, monkeypatch):
    monkeypatch.delenv("GEMINI_API_KEY")
    Path(".env").write_text("GOOGLE_API_KEY=from-the-file")
    rig = run(r"\config-path")
    assert f"Key for gemini: GOOGLE_API_KEY in {Path.cwd()}/.env" in rig.lines
    assert (rig["#local_env_loaded"], rig["#config_env_loaded"]) == ("true", "false")
    assert rig["#config_dir"] == f"{os.environ['XDG_CONFIG_HOME']}/stepwell"
    assert "from-the-file" not in rig.printed
