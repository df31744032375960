"""The application: its routes, its background work and its answers to errors."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from memline.errors import MemlineError
from memline.server.api import (
    corrections,
    erasure,
    events,
    health,
    history,
    metrics,
    projects,
    recall,
    references,
)
from memline.server.edge import Edge
from memline.server.page import (
    activity,
    changes,
    conversations,
    forget,
    memories,
    preview,
    render,
    review,
    search,
    sign_in,
)
from memline.server.refusals import refusal_for
from memline.server.site import Site

_API = (
    health.router,
    metrics.router,
    events.router,
    recall.router,
    history.router,
    corrections.router,
    erasure.router,
    projects.router,
    references.router,
)
_PAGE = (
    sign_in.router,
    sign_in.leaving,
    memories.router,
    changes.router,
    forget.router,
    search.router,
    conversations.router,
    preview.router,
    review.router,
    activity.router,
)


@asynccontextmanager
async def _working(app: FastAPI) -> AsyncIterator[None]:
    site: Site = app.state.site
    site.memline.admin.record_metrics()
    site.background.start()
    try:
        yield
    finally:
        await run_in_threadpool(site.background.stop)


def create_app(site: Site) -> FastAPI:
    app = FastAPI(
        title="memline",
        summary="Long-term memory for Claude.",
        version=version("memline"),
        lifespan=_working,
        # Both of these pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.site = site
    app.add_middleware(Edge)
    for kind in (MemlineError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    for router in _API + _PAGE:
        app.include_router(router)
    app.mount("/static", StaticFiles(packages=[("memline.server.page", "static")]))
    return app


def _refuse(request: Request, error: Exception) -> Response:
    refusal = refusal_for(error)
    if not request.scope["path"].startswith("/v1"):
        return render.refused(request, refusal)
    body = {"detail": refusal.detail, "field": refusal.field_name}
    return JSONResponse(body, refusal.status, refusal.headers)
