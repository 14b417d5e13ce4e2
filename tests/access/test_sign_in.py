"""Signing in at a real provider, with two servers on one PostgreSQL."""

import base64
import hashlib
from urllib.parse import parse_qsl

import httpx
import pytest

from tests.access.provider import providing
from tests.access.rig import TRUSTING, member, serving
from tests.web.rig import accepted, refused

PUBLIC = "https://stepwell.test"


def settings(issuer):
    return f"""
        public_url = "{PUBLIC}"
        [sign_in]
        issuer = "{issuer}"
        client_id = "stepwell"
        client_secret = "the-clients-secret"
        [folders."."]
        viewer = ["staff"]
        operator = ["oncall"]
        """


@pytest.fixture(scope="module")
def provider():
    with providing() as provider:
        yield provider


@pytest.fixture(scope="module")
def servers(provider, postgres, tmp_path_factory):
    base, config, url = tmp_path_factory.mktemp("sign-in"), settings(provider.url) + TRUSTING, postgres.new_database()
    with (
        serving(base, config, STEPWELL_DATABASE_URL=url) as one,
        serving(base, config, STEPWELL_DATABASE_URL=url) as two,
    ):
        yield one, two


class Visit:
    """A browser that begins at one server, and comes back to the other."""

    def __init__(self, servers, to=""):
        self._first, self._second = servers
        begun = httpx.get(f"{self._first.url}auth/start", params={"to": to}, trust_env=False)
        self.at_provider, self.cookie = httpx.URL(begun.headers["location"]), begun.headers["set-cookie"]

    def answer(self, **form):
        back = httpx.post(self.at_provider, data=form, trust_env=False).headers["location"]
        assert back.startswith(f"{PUBLIC}/auth/callback?")
        return back

    def come_back(self, address):
        headers = {"Cookie": self.cookie.partition(";")[0], "Host": "stepwell.test"}
        return httpx.get(address.replace(f"{PUBLIC}/", self._second.url), headers=headers, trust_env=False)

    def as_person(self, subject):
        return self.come_back(self.answer(sub=subject))


def session(servers, subject):
    reply = Visit(servers).as_person(subject)
    assert reply.status_code == 303, reply.text
    return servers[0].client(dict(parse_qsl(reply.headers["location"].removeprefix("/#")))["token"])


def test_one_server_finishes_what_another_began(servers, provider):
    provider.person("1", email="ada@example.com", groups=["oncall"])
    visit = Visit(servers, to="run=abc&at=4")
    token, *rest = parse_qsl(visit.as_person("1").headers["location"].removeprefix("/#"))
    assert rest == [("run", "abc"), ("at", "4")]
    for server in servers:
        about = server.client(token[1]).read("server")
        assert (about["user"], about["role"], about["signed_in"]) == ("ada@example.com", "operator", True)
    assert visit.cookie.startswith("__Host-") and all(word in visit.cookie for word in ("HttpOnly", "Secure"))
    digest = hashlib.sha256(provider.exchanges[-1]["code_verifier"].encode()).digest()
    assert visit.at_provider.params["code_challenge"] == base64.urlsafe_b64encode(digest).decode().rstrip("=")


def test_a_sign_in_counts_once_and_only_in_the_browser_that_began_it(servers, provider):
    provider.person("2", email="ben@example.com", groups=["oncall"])
    ours, theirs = Visit(servers), Visit(servers)
    back = theirs.answer(sub="2")
    assert "not begun in this browser" in ours.come_back(back).text
    with_our_state = str(httpx.URL(back).copy_set_param("state", ours.at_provider.params["state"]))
    assert "nonce" in ours.come_back(with_our_state).text
    back = ours.answer(sub="2")
    assert [ours.come_back(back).status_code for _ in range(2)] == [303, 403]
    assert "provider said" in theirs.come_back(theirs.answer(action="deny")).text


@pytest.mark.parametrize(
    ("claims", "said"),
    [
        ({"email": "cy@example.com", "groups": ["<b>guests</b>"]}, "they are: &lt;b&gt;guests"),
        ({"email": "cy@example.com", "groups": ["oncall"], "email_verified": False}, "has not verified"),
        ({"groups": ["oncall"]}, "did not send your email"),
        ({"email": "--yes", "groups": ["oncall"]}, "is not a user"),
        ({"email": "bot", "groups": ["oncall"]}, "is another user"),
    ],
)
def test_whoever_is_refused_is_told_why(servers, provider, claims, said):
    member(servers[0], "bot")
    provider.person("3", **claims)
    reply = Visit(servers).as_person("3")
    assert (reply.status_code, said in reply.text) == (403, True), reply.text


def test_a_person_keeps_their_name_and_their_tokens_follow_their_groups(servers, provider):
    provider.person("4", email="dee@example.com", groups=["oncall"])
    personal = servers[1].client(accepted(session(servers, "4").post("/api/tokens", json={"label": "ci"}))["token"])
    provider.person("4", email="dee@elsewhere.example", groups="staff")
    client = session(servers, "4")
    assert [personal.read("server")[key] for key in ("user", "role")] == ["dee@example.com", "viewer"]
    accepted(client.delete("/api/session"))
    assert refused(client.get("/api/server")) == (401, "Authorization")
    provider.person("4", email="dee@example.com", groups=[])
    assert (Visit(servers).as_person("4").status_code, personal.read("server")["role"]) == (403, None)


def test_a_server_works_while_its_provider_is_down_and_prints_no_token(tmp_path):
    with providing() as provider:
        config = settings(provider.url) + TRUSTING
    provider.server.server_close()
    with serving(tmp_path, config, STEPWELL_TOKEN="") as server:
        assert "token" not in server.link
        assert "gives no answer" in server.client("").get("/auth/start").text
        assert member(server, "bot", "oncall").read("server")["role"] == "operator"
