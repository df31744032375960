"""The one route that needs no key, and so says nothing but how things stand."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from memline.errors import MemlineError
from memline.server.site import Site

router = APIRouter()


class Health(BaseModel):
    status: Literal["ok", "unhealthy"]


@router.get("/healthz", responses={503: {"model": Health, "description": "`memline status` says why."}})
def health(request: Request, response: Response) -> Health:
    """Whether the store answers and work is moving."""
    try:
        healthy = Site.of(request).memline.admin.is_healthy()
    except MemlineError:
        healthy = False
    response.status_code = 200 if healthy else 503
    return Health(status="ok" if healthy else "unhealthy")
