"""What the API's routes have in common."""

import json
from typing import Any

from fastapi import APIRouter
from fastapi.routing import APIRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from stepwell.frontends.web import shapes
from stepwell.frontends.web.guard import replaying
from stepwell.frontends.web.replies import EXPECTED, refusal


class Shortcut:
    """A middleware for endpoints that take only a `caller`, and a `body` or a text at the end of their path.

    FastAPI would search for the route and work out its arguments anew each time. It gets only the requests that are
    not valid, and words their errors.
    """

    def __init__(self, app: ASGIApp, router: APIRouter) -> None:
        self._app = app
        routes = [route for route in router.routes if isinstance(route, APIRoute)]
        self._routes = {(*route.methods, route.path.partition("{")[0]): route for route in routes if route.methods}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        method, path = scope.get("method", ""), scope["path"]
        folder, slash, name = path.rpartition("/")
        if not name or (route := self._routes.get((method, folder + slash if method == "GET" else path))) is None:
            await self._app(scope, receive, send)
            return
        arguments: dict[str, Any] = dict.fromkeys(route.param_convertors, name)
        if model := route.endpoint.__annotations__.get("body"):
            heard = [await receive()]  # the guard has put it into one message
            try:
                arguments["body"] = model.model_validate(json.loads(heard[0]["body"]))
            except (ValueError, RecursionError):
                await self._app(scope, replaying(heard, receive), send)
                return
        scope["route"] = route
        try:
            response = await route.endpoint(caller=scope["user"], **arguments)
        except EXPECTED as error:
            response = refusal(error)
        await response(scope, receive, send)


def documented(tag: str, prefix: str = "") -> APIRouter:
    """For the routes under one heading of the OpenAPI description."""
    return APIRouter(
        prefix=prefix,
        tags=[tag],
        responses={"4XX": {"model": shapes.Problem, "description": "Refused"}},
        generate_unique_id_function=lambda route: route.name,
    )
