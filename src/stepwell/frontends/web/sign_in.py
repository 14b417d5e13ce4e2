"""The routes by which a browser goes to the provider, and comes back with a session's token."""

from html import escape
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from stepwell.frontends.web.replies import reply
from stepwell.service.access.sign_in import Attempt, Provider
from stepwell.service.errors import RequestError, StoreError
from stepwell.service.server.workspace import Workspace

ATTEMPT_SECONDS = 900
LONGEST_ADDRESS = 1000
REFUSAL = """<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><title>stepwell</title>
<link rel="stylesheet" href="/static/css/base.css"><link rel="stylesheet" href="/static/css/pages.css">
<main class="card lone"><h1>You are not signed in</h1><p class="complaint" role="alert">{}</p>
<p><a href="/">Try again</a></p></main></html>"""


def routes(workspace: Workspace) -> APIRouter:
    router, config = APIRouter(prefix="/auth", include_in_schema=False), workspace.config

    @router.get("")
    async def ways() -> Response:
        return reply({"start": config.sign_in and f"{config.public_url}/auth/start"})

    if config.sign_in is None:
        return router
    provider = Provider(config.sign_in, f"{config.public_url}/auth/callback", workspace.users, workspace.rules)
    secure = config.public_url.startswith("https:")
    prefix = "__Host-" * secure + "stepwell-"  # no other host of the domain can set a cookie of such a name

    @router.get("/start")
    async def start(to: str = "") -> Response:
        """`to` is the part of the page's address after the #. Each attempt has a cookie, as each tab may make one."""
        try:
            url, attempt = await provider.begin()
        except RequestError as error:
            return _refusal(str(error))
        kept = urlencode({"nonce": attempt.nonce, "verifier": attempt.verifier, "to": to * (len(to) < LONGEST_ADDRESS)})
        response = RedirectResponse(url, 303)
        response.set_cookie(prefix + attempt.state, kept, ATTEMPT_SECONDS, secure=secure, httponly=True, samesite="lax")
        return response

    @router.get("/callback")
    async def callback(request: Request, state: str = "", code: str = "", error: str = "") -> Response:
        kept = dict(parse_qsl(request.cookies.get(prefix + state, "")))
        if not {"nonce", "verifier"} <= kept.keys():
            stale = "this sign-in was not begun in this browser, or it took too long"
            return _refusal("the provider said no" if error else stale)
        try:
            if error or not code:
                raise RequestError(f"the provider said: {request.query_params.get('error_description') or error}")
            token = await provider.finish(Attempt(state, kept["nonce"], kept["verifier"]), code)
        except (RequestError, StoreError) as refusal:
            response = _refusal(str(refusal))
        else:  # a browser keeps what follows the # to itself
            response = RedirectResponse("/#" + urlencode([("token", token), *parse_qsl(kept.get("to", ""))]), 303)
        response.delete_cookie(prefix + state, secure=secure, httponly=True)
        return response

    return router


def _refusal(reason: str) -> Response:
    return HTMLResponse(REFUSAL.format(escape(reason[:1].upper() + reason[1:])).encode(errors="replace"), 403)
