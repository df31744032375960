"""Metrics for Prometheus. They cover every user, so a user's key does not open them."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse

from memline.monitoring.exposition import CONTENT_TYPE
from memline.server.site import Site

router = APIRouter()


@router.get("/metrics", include_in_schema=False)
def metrics(request: Request) -> Response:
    site = Site.of(request)
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    secret = secret.strip() if scheme.lower() == "bearer" else ""
    if not (secret and site.gate.is_metrics_key(secret)):
        key = site.gate.key(secret) if secret else None
        mend = "send MEMLINE_METRICS_KEY, or a service key, as `Authorization: Bearer KEY`\n"
        if key is None:
            return PlainTextResponse(mend, 401, {"WWW-Authenticate": "Bearer"})
        if key.user is not None:
            return PlainTextResponse(mend, 403)
    return Response(site.memline.admin.metrics(), media_type=CONTENT_TYPE)
