"""Signing in at an OpenID Connect provider, by the authorization code flow with PKCE.

A sign-in that is under way is kept by the browser alone, and a session is a row of the store. So any server can finish
what another began.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from stepwell.engine.text import BadInput
from stepwell.service.access.names import check_name
from stepwell.service.access.roles import Rules
from stepwell.service.config import SignIn
from stepwell.service.errors import Forbidden, Unauthenticated
from stepwell.store.users import Users

TIMEOUT = 15.0


class Attempt(NamedTuple):
    """The secrets of one sign-in."""

    state: str
    nonce: str
    verifier: str


class Provider:
    """It is first asked when somebody signs in: while it is down, the server starts, and tokens and sessions work."""

    def __init__(self, settings: SignIn, return_url: str, users: Users, rules: Rules) -> None:
        try:
            from authlib.integrations.starlette_client import OAuth
        except ImportError:
            raise BadInput("[sign_in] needs the extra 'team': pip install 'stepwell[team]'") from None
        self._settings, self._return_url = settings, return_url
        self._users, self._rules = users, rules
        scope = " ".join(dict.fromkeys(("openid", *settings.scopes)))
        self._client: Any = OAuth().register(
            "provider",
            client_id=settings.client_id,
            client_secret=settings.client_secret or None,
            server_metadata_url=f"{settings.issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={"scope": scope, "code_challenge_method": "S256", "timeout": TIMEOUT},
        )

    async def begin(self) -> tuple[str, Attempt]:
        """Where to send the person, and what their browser must bring back."""
        with self._faults():
            await self._issuer()
            begun = await self._client.create_authorization_url(self._return_url)
        return begun["url"], Attempt(begun["state"], begun["nonce"], begun["code_verifier"])

    async def finish(self, attempt: Attempt, code: str) -> str:
        """The token of a new session."""
        settings = self._settings
        with self._faults():
            token = await self._client.fetch_access_token(self._return_url, code=code, code_verifier=attempt.verifier)
            if "id_token" not in token:
                raise Unauthenticated("the provider sent no ID token")
            wanted = {"iss": await self._issuer(), "aud": settings.client_id}
            options = {name: {"essential": True, "value": value} for name, value in wanted.items()}
            claims = await self._client.parse_id_token(token, attempt.nonce, options)
            lacks_some = None in (_claim(claims, settings.name_claim), _claim(claims, settings.groups_claim))
            if lacks_some and "userinfo_endpoint" in self._client.server_metadata:
                more = await self._client.userinfo(token=token)
                claims = {**more, **claims} if more.get("sub") == claims["sub"] else claims
        name = self._admit(claims)
        return self._users.issue(name, "", settings.session_hours * 3600, is_session=True)[1]

    async def _issuer(self) -> str:
        issuer = str((await self._client.load_server_metadata()).get("issuer"))
        if issuer.rstrip("/") != self._settings.issuer.rstrip("/"):
            raise Unauthenticated(f"the provider at {self._settings.issuer} calls itself {issuer}")
        return issuer

    def _admit(self, claims: Mapping[str, Any]) -> str:
        """A person is known by the provider's own id for them. Their name is taken once, and nobody else gets it."""
        found = _claim(claims, self._settings.groups_claim)
        groups = [each for each in (found if isinstance(found, list) else [found]) if isinstance(each, str)]
        subject = f"{claims['iss']} {claims['sub']}"
        if user := self._users.of_subject(subject):
            self._users.set_groups(user.name, groups)  # also if that takes their roles: their tokens lose them too
        if not any(self._rules.role(groups, str(folder)) for folder in self._rules.folders):
            raise Forbidden(f"none of your groups has a role on this server; they are: {', '.join(groups) or 'none'}")
        if user is not None:
            return user.name
        name = self._name(claims)
        self._users.add(name, groups, subject)
        if (user := self._users.of_subject(subject)) is None:
            raise Forbidden(f"the name {name} is another user's; an admin can free it with 'stepwell user remove'")
        return user.name

    def _name(self, claims: Mapping[str, Any]) -> str:
        key = self._settings.name_claim
        if not isinstance(name := _claim(claims, key), str):
            raise Unauthenticated(f"the provider did not send your {key}: see scopes and name_claim under [sign_in]")
        if key == "email" and claims.get("email_verified") in (False, "false"):
            raise Forbidden(f"the provider has not verified the address {name}")
        try:
            check_name(name)
        except BadInput as error:
            raise Forbidden(str(error)) from None
        return name

    @contextmanager
    def _faults(self) -> Iterator[None]:
        import httpx2
        from authlib.common.errors import AuthlibBaseError
        from joserfc.errors import JoseError

        try:
            yield
        except (AuthlibBaseError, JoseError) as error:
            raise Unauthenticated(f"the sign-in was not accepted: {error}") from None
        except (httpx2.HTTPError, ValueError) as error:
            cause = str(error).partition("\n")[0] or type(error).__name__
            raise Unauthenticated(f"the provider at {self._settings.issuer} gives no answer: {cause}") from None


def _claim(claims: Mapping[str, Any], name: str) -> Any:
    """By its name, which may be a URL, or else by a path such as realm_access.roles."""
    head, dot, rest = name.partition(".")
    if name in claims or not dot:
        return claims.get(name)
    return _claim(inner, rest) if isinstance(inner := claims.get(head), Mapping) else None
