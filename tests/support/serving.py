"""The HTTP server in this process, and its routes as the application itself lists them."""

import re
import threading
from contextlib import contextmanager
from functools import cache

import uvicorn
from fastapi.routing import iter_route_contexts

from memline.server import launch
from memline.server.announcement import announced
from memline.server.app import create_app
from tests.support.servers import eventually


@cache
def shared_app():
    return create_app(None)


def app_for(memline):
    """Routes are costly to build, so tests take turns with one application. Its only state is its client."""
    shared_app().state.memline = memline
    return shared_app()


def routes():
    """Every (method, path)."""
    found = iter_route_contexts(shared_app().routes)
    return [
        (method, r.path.replace(":path", ""))
        for r in found
        for method in sorted(r.methods or ["GET"])
        if method != "HEAD"
    ]


@contextmanager
def running(app, **options):
    """On a loopback port, with its background work unless `lifespan="off"`. Gives the URL."""
    config = uvicorn.Config(
        app, **options, log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=1
    )
    server = uvicorn.Server(config)
    with launch.listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            eventually(lambda: server.started)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def serving(memline):
    """As `memline serve`, without the cost of a process. Gives the URL."""
    app = app_for(memline)
    with running(app) as url, announced(memline.settings.home, url, memline.admin.gate.own_secret):
        yield url


def form_token(page):
    return re.search(r'name="form_token" value="(\w+)"', page.text)[1]
