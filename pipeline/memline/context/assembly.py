"""From a request to a context: gather the lines in order of importance, and keep those that fit."""

from dataclasses import replace
from importlib import import_module

from memline.config.context import AUTO, Template
from memline.context.budget import HANDOFF_SHARE, PROFILE_SHARE, fit, within_share
from memline.context.deadline import Deadline
from memline.context.handoffs import EARLIER, handoff_lines
from memline.context.layout import Layout
from memline.context.lines import Line, memory_line
from memline.context.overview import Overview
from memline.context.request import Request
from memline.context.result import Context
from memline.domain.memory import MemoryType
from memline.domain.profile import asks_about_the_user
from memline.recall.hits import find
from memline.runtime.parts import Runtime
from memline.store import references, users
from memline.store.history import excerpt_rows
from memline.store.operations import calibration
from memline.store.users import User
from memline.text.clock import in_zone

_FAVOURED_BONUS = 0.1


def assemble(runtime: Runtime, request: Request, deadline: Deadline) -> Context:
    with deadline.starting_up():
        database = runtime.database
    query = request.query
    with database.read() as connection:
        user = users.find(connection, query.user)
        has_references = references.any_for(connection, query.user, query.project)
        scale, _ = calibration.scale(connection, runtime.settings.chat_model)
        quoting = bool(request.excerpts and query.text and excerpt_rows.newest(connection, query.user))
    if not (user and (user.changes or has_references or quoting)):
        request = replace(request, keywords_only=True)  # There is nothing for a model to compare.
    runtime.check_embedding_model(user.embedding_model if user else None)
    with_references = request.document is not None or bool(has_references and query.text)
    with deadline.starting_up():
        _start_up(runtime, request, with_references, user if quoting else None)
    name = _template_name(runtime, request)
    template = runtime.settings.context_templates[name] if name else Template()
    types, tags = query.types or frozenset(template.types), query.tags or frozenset(template.tags)
    request = replace(request, query=replace(query, types=types, tags=tags))
    layout, about_the_user = Layout(request.style, scale), asks_about_the_user(query.text)

    with database.read() as connection:
        standing = Overview(connection, request, runtime.timeline)
        pinned = standing.pinned()
        profile = standing.profile(query) if request.profile else []
        # Without history there are no new hand-offs, and an old one would pass for the latest.
        resumes = request.resume and runtime.settings.keep_history
        handed = handoff_lines(connection, request, 0 if query.text else EARLIER) if resumes else []
        overview = standing.overview() if about_the_user or not query.text else []
    if not about_the_user:
        profile = within_share(profile, int(PROFILE_SHARE * request.budget), layout)
    handed_first = within_share(handed, int(HANDOFF_SHARE * request.budget), layout)
    handed_last = [] if query.text else [line for line in handed if line not in handed_first]
    recalled = _recalled(runtime, request, template) if query.text else []
    entities, asked_for, document = _background(runtime, request) if with_references else ([], [], [])
    quoted = _quoted(runtime, request, [*pinned, *profile, *recalled]) if quoting else []
    lines = [
        *pinned,
        *profile,
        *asked_for,
        *recalled,
        *entities,
        *quoted,
        *handed_first,
        *document,
        *overview,
        *handed_last,
    ]
    lines = [replace(each, said_at=each.said_at and in_zone(each.said_at, query.timezone)) for each in lines]
    context = fit(lines, request.budget, layout, request.exclude)
    return replace(context, template=name)


def _start_up(runtime: Runtime, request: Request, with_references: bool, quoted: User | None) -> None:
    """What only a process's first request has to do. The embedder keeps the vectors of recent texts."""
    if with_references:
        import_module("memline.context.references")
    if request.query.text:
        import_module("memline.recall.search")
    if quoted:
        from memline.context.quotations import load_vectors

        load_vectors(runtime, request, quoted)
    if request.query.text and not request.keywords_only:
        templates = runtime.settings.context_templates.values() if request.template == AUTO else ()
        runtime.embedder.embed(["", *(example for each in templates for example in each.examples)])


def _template_name(runtime: Runtime, request: Request) -> str | None:
    if request.template != AUTO:
        return request.template
    if request.keywords_only or not request.query.text:
        return None
    from memline.context.templates import nearest_template

    return nearest_template(request.query.text, runtime.settings.context_templates, runtime.embedder)


def _recalled(runtime: Runtime, request: Request, template: Template) -> list[Line]:
    """What was already shown keeps its place among the best, so that weaker hits do not move up for it."""
    query, favoured = request.query, set(template.favoured_tags)
    hits = find(runtime, replace(query, limit=query.limit * 2) if favoured else query, request.keywords_only)
    if request.excerpts:
        from memline.context.quotations import close_matches

        hits = close_matches(request, hits)
    hits.sort(key=lambda hit: -hit.score - (0 if favoured.isdisjoint(hit.memory.tags) else _FAVOURED_BONUS))
    memories = [hit.memory for hit in hits[: query.limit] if not hit.memory.pinned]
    memories.sort(key=lambda memory: memory.type is MemoryType.TEMPORARY)
    return [memory_line(memory, "recalled", within=query.project) for memory in memories]


def _quoted(runtime: Runtime, request: Request, memories: list[Line]) -> list[Line]:
    from memline.context.quotations import quotations

    return quotations(runtime, request, memories)


def _background(runtime: Runtime, request: Request) -> tuple[list[Line], list[Line], list[Line]]:
    from memline.context.references import RelatedMaterial

    query = request.query
    vector = runtime.embedder.embed([query.text])[0] if query.text and not request.keywords_only else None
    with runtime.database.read() as connection:
        background = RelatedMaterial(connection, query, vector)
        return background.entities(), *background.document(request.document)
