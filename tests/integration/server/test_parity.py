"""The server offers the calls of `Memline`, apart from those that its page in the manual names."""

import inspect
import re
from pathlib import Path

from fastapi.routing import iter_route_contexts

from memline import Memline

MANUAL = next(Path(__file__).parents[3].glob("docs/**/http.md")).read_text("utf-8")


def v1_routes(app):
    return [route for route in iter_route_contexts(app.routes) if route.path.startswith("/v1/")]


def test_every_method_has_a_route_or_is_named_as_left_out(app):
    methods = {name for name, _ in inspect.getmembers(Memline, inspect.isfunction) if name[0] != "_"}
    sources = "".join(inspect.getsource(route.endpoint) for route in v1_routes(app))
    offered = set(re.findall(r"caller\.memline\.(\w+)\(", sources))
    [paragraph] = [each for each in MANUAL.split("\n\n") if "have no route" in each]
    assert methods - offered == set(re.findall(r"`(\w+)`", paragraph))


def test_the_manual_lists_every_route(app):
    listed = re.sub(r"{[^}]*}", "{}", MANUAL)
    paths = {re.sub(r"{[^}]*}", "{}", route.path) for route in v1_routes(app)}
    assert [
        path for path in paths if f"{path}`" not in listed and f"`/{path.rpartition('/')[2]}`" not in listed
    ] == []
