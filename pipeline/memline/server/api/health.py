"""Health, which needs no key and so says nothing but how things stand, and metrics."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel

from memline.errors import MemlineError
from memline.monitoring.prometheus import CONTENT_TYPE
from memline.server.request import client_of

router = APIRouter()


class Health(BaseModel):
    status: Literal["ok", "unhealthy"]


@router.get("/healthz", responses={503: {"model": Health, "description": "`memline status` says why."}})
def health(request: Request, response: Response) -> Health:
    """Whether the store answers and work is moving."""
    try:
        healthy = client_of(request).admin.is_healthy()
    except MemlineError:
        healthy = False
    response.status_code = 200 if healthy else 503
    return Health(status="ok" if healthy else "unhealthy")


@router.get("/metrics", include_in_schema=False)
def metrics(request: Request) -> Response:
    """For Prometheus. They cover every user, so a user's key does not open them."""
    admin = client_of(request).admin
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    secret = secret.strip() if scheme.lower() == "bearer" else ""
    if not (secret and admin.gate.is_metrics_key(secret)):
        key = admin.gate.key(secret) if secret else None
        mend = "send MEMLINE_METRICS_KEY, or a service key, as `Authorization: Bearer KEY`\n"
        if key is None:
            return PlainTextResponse(mend, 401, {"WWW-Authenticate": "Bearer"})
        if key.user is not None:
            return PlainTextResponse(mend, 403)
    return Response(admin.metrics(), media_type=CONTENT_TYPE)
