"""From a request to a context: gather the lines in order of importance, and keep those that fit."""

from collections.abc import Callable
from importlib import import_module

from memline.context.budget import fit
from memline.context.deadline import Deadline
from memline.context.layout import Layout
from memline.context.lines import Line, memory_line
from memline.context.request import Request
from memline.context.result import Context
from memline.context.standing import Standing
from memline.memory import Hit, MemoryType
from memline.recall.query import Query
from memline.runtime import Runtime
from memline.store import users

Search = Callable[[Query, bool], list[Hit]]


def assemble(runtime: Runtime, request: Request, search: Search, deadline: Deadline) -> Context:
    with deadline.starting_up():
        database = runtime.database
    with database.read() as connection:
        if users.find(connection, request.query.user) is None:
            return Context()
    if request.query.text:
        with deadline.starting_up():
            import_module("memline.recall.search")
            if not request.keywords_only:
                runtime.embedder.embed([""])
    with database.read() as connection:
        standing = Standing(connection, request, runtime.timeline)
        pinned = standing.pinned()
        anchor = standing.anchor() if request.resume else []
        overview = [] if request.query.text else standing.overview()
    lines = [*pinned, *_recalled(request, search), *anchor, *overview]
    return fit(lines, request.budget, Layout(request.style))


def _recalled(request: Request, search: Search) -> list[Line]:
    """What was already shown keeps its place among the best, so that weaker hits do not move up for it."""
    if not request.query.text:
        return []
    hits = search(request.query, request.keywords_only)
    memories = [hit.memory for hit in hits if hit.memory.id not in request.exclude]
    memories.sort(key=lambda memory: memory.type is MemoryType.TEMPORARY)
    return [memory_line(memory, "recalled", within=request.query.project) for memory in memories]
