import pytest

from stepwell.engine.effects.models import CallModel
from stepwell.engine.signals import Failure
from stepwell.host.context import HostSettings
from stepwell.host.models.choice import choose

URL = "http://127.0.0.1:1/v1"
KEYS = {"OPENAI_API_KEY": "o", "GOOGLE_API_KEY": "g"}


@pytest.fixture
def chosen(tmp_path):
    def chosen(model=None, url=None, config=None, named="", **environment):
        if config is not None:
            (tmp_path / "stepwell").mkdir(exist_ok=True)
            (tmp_path / "stepwell/config.toml").write_bytes(config.encode() if isinstance(config, str) else config)
        environment = {**KEYS, "XDG_CONFIG_HOME": str(tmp_path), **environment}
        endpoint = choose(HostSettings(tmp_path, environment, model=model, model_url=url), CallModel((), model=named))
        key = endpoint.key.value if endpoint.key else ""
        return endpoint.provider.name, endpoint.name, None if endpoint.hosted else endpoint.url, key

    return chosen


def test_the_script_comes_first_then_the_flag_the_environment_and_the_file(chosen):
    assert chosen(config='model = "openai:file"')[1] == "file"
    assert chosen(STEPWELL_MODEL="openai:environment")[1] == "environment"
    assert chosen("openai:flag", STEPWELL_MODEL="openai:environment")[1] == "flag"
    assert chosen("openai:flag", named="google:script") == ("gemini", "script", None, "g")


def test_an_address_belongs_to_the_provider_that_it_was_given_with(chosen):
    config = f'model = "llama3:8b"\nmodel_url = "{URL}"'
    assert chosen(config=config) == ("local", "llama3:8b", URL, "")
    assert chosen("local:other") == ("local", "other", URL, "")
    assert chosen("openai:gpt-4o") == ("openai", "gpt-4o", None, "o")


def test_an_address_alone_takes_every_call(chosen):
    assert chosen(url=URL, config='model = "openai:gpt-4o"') == ("local", "", URL, "")
    assert chosen(url=URL, named="openai:gpt-4o") == ("openai", "gpt-4o", URL, "")


def test_a_file_saved_on_windows(chosen):
    assert chosen(config='model = "openai:x"\r\n'.encode("utf-16"))[1] == "x"


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({}, "no model is set: give --model"),  # although there are keys
        ({"model": "openai:"}, "no model is set"),
        ({"model": "gpt-4o"}, "needs --model-url, or a provider"),
        ({"model": "anthropic:x"}, "set ANTHROPIC_API_KEY"),
        ({"model": "openai:x", "OPENAI_API_KEY": "a\nb"}, "OPENAI_API_KEY holds"),
        ({"url": "localhost:80"}, "must look like"),
        ({"url": "http://localhost:port"}, "must look like"),
        ({"config": "model = openai"}, "config.toml: .*line 1"),
        ({"config": "[model]"}, "model must be a single value"),
        ({"url": URL, "STEPWELL_MODEL_TIMEOUT": "nan"}, "above zero"),
    ],
)
def test_what_is_missing_or_wrong_is_named(chosen, given, words):
    with pytest.raises(Failure, match=words):
        chosen(**given)
