"""What the API's routes have in common."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute

from stepwell.frontends.web import shapes


class DirectRoute(APIRoute):
    """For an endpoint that takes only a `caller`, a `body` and texts of its path.

    FastAPI works out the arguments anew for each request, for a tenth of a step's cost. Here it gets only the requests
    that are not valid, and words their errors.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        usual, model = super().get_route_handler(), self.endpoint.__annotations__.get("body")

        async def handle(request: Request) -> Response:
            try:
                body = {"body": model.model_validate(await request.json())} if model else {}
            except (ValueError, RecursionError):
                return await usual(request)
            response: Response = await self.endpoint(caller=request.user, **request.path_params, **body)
            return response

        return handle


def documented(tag: str, prefix: str = "", route_class: type[APIRoute] = APIRoute) -> APIRouter:
    """For the routes under one heading of the OpenAPI description."""
    return APIRouter(
        prefix=prefix,
        tags=[tag],
        route_class=route_class,
        responses={"4XX": {"model": shapes.Problem, "description": "Refused"}},
        generate_unique_id_function=lambda route: route.name,
    )
