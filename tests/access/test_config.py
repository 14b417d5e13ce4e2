import pytest

from stepwell.engine.text import BadInput
from stepwell.service.config import Config, load

SIGN_IN = '[sign_in]\nissuer = "https://id.example.com"\nclient_id = "stepwell"\n'


def saved(folder, text, encoding="utf-8", mode=0o600):
    path = folder / "stepwell.toml"
    path.write_bytes(text.encode(encoding))
    path.chmod(mode)
    return path


def test_no_file_and_an_empty_file_mean_the_defaults(tmp_path):
    assert load(None) == load(saved(tmp_path, "")) == Config()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_however_it_was_saved(tmp_path, encoding):
    text = f'public_url = "https://sw.example.com/"\n{SIGN_IN}[folders."."]\nadmin = ["sré"]\n'.replace("\n", "\r\n")
    config = load(saved(tmp_path, text, encoding))
    assert (config.public_url, config.folders["."].admin) == ("https://sw.example.com", ("sré",))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("aproval = 'destroy'", "there is no key `aproval`"),
        ("approval = 'all'", "approval: unknown value 'all'"),
        ("approval = ", "not valid TOML"),
        ("[commands]\npool = 'one'", "commands.pool: expected `array`, got `string`"),
        ("[sign_in]\nissuer = 'https://id.example.com'", "sign_in: it needs the key `client_id`"),
        (SIGN_IN.replace("https", "http"), "sign_in: the issuer must begin with https://"),
        (SIGN_IN, "needs public_url"),
        (f"public_url = 'https://sw.example.com'\n{SIGN_IN}", "needs roles"),
        ("public_url = 'sw.example.com'", "public_url must be an address"),
        ("[folders.'../db']", "within the served folder"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, said):
    with pytest.raises(BadInput, match=r"stepwell\.toml: ") as refusal:
        load(saved(tmp_path, text))
    assert said in str(refusal.value)


def test_a_file_that_others_could_read_or_replace_is_refused(tmp_path):
    with pytest.raises(BadInput, match="chmod 600"):
        load(saved(tmp_path, "", mode=0o644))
    tmp_path.chmod(0o777)
    with pytest.raises(BadInput, match="could replace it"):
        load(saved(tmp_path, ""))
