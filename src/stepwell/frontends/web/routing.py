"""What the API's routes have in common."""

from fastapi import APIRouter

from stepwell.frontends.web import shapes


def documented(tag: str, prefix: str = "") -> APIRouter:
    """For the routes under one heading of the OpenAPI description."""
    return APIRouter(
        prefix=prefix,
        tags=[tag],
        responses={"4XX": {"model": shapes.Problem, "description": "Refused"}},
        generate_unique_id_function=lambda route: route.name,
    )
