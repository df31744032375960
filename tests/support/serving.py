"""The HTTP server in this process, and its routes as the application itself lists them."""

import re
import threading
from contextlib import contextmanager

import uvicorn
from fastapi.routing import iter_route_contexts

from memline import Memline
from memline.server import launch
from memline.server.app import create_app
from memline.server.site import Site
from tests.support.servers import eventually


def routes():
    """Every (method, path). Building the application opens no store."""
    with Memline() as memline:
        found = iter_route_contexts(create_app(Site(memline)).routes)
        return [
            (method, r.path) for r in found for method in sorted(r.methods or ["GET"]) if method != "HEAD"
        ]


@contextmanager
def running(app):
    """On a loopback port, with its background work. Gives the URL."""
    config = uvicorn.Config(app, log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=1)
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


def form_token(page):
    return re.search(r'name="form_token" value="(\w+)"', page.text)[1]
