"""The application: its routes, its background work and its answers to errors."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from importlib.metadata import version
from pkgutil import iter_modules
from types import ModuleType

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from memline import Memline
from memline.errors import MemlineError
from memline.server import api, page
from memline.server.edge import Edge
from memline.server.page import render
from memline.server.refusals import refusal_for


def _routers(package: ModuleType) -> list[APIRouter]:
    """Those of all its modules, so that a new file of routes needs no listing."""
    modules = (import_module(f"{package.__name__}.{each.name}") for each in iter_modules(package.__path__))
    return [each for module in modules for each in vars(module).values() if isinstance(each, APIRouter)]


@asynccontextmanager
async def _working(app: FastAPI) -> AsyncIterator[None]:
    admin = app.state.memline.admin
    admin.record_metrics()
    admin.background.start()
    try:
        yield
    finally:
        await run_in_threadpool(admin.background.stop)


def create_app(memline: Memline) -> FastAPI:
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
    app.state.memline = memline
    app.add_middleware(Edge)
    for kind in (MemlineError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    for router in _routers(api) + _routers(page):
        app.include_router(router)
    app.mount("/static", StaticFiles(packages=[("memline.server.page", "static")]))
    return app


def _refuse(request: Request, error: Exception) -> Response:
    refusal = refusal_for(error)
    if not request.scope["path"].startswith("/v1"):
        return render.refused(request, refusal)
    body = {"detail": refusal.detail, "field": refusal.field_name}
    return JSONResponse(body, refusal.status, refusal.headers)
