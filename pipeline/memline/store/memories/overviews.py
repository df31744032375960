"""Reading the latest memories and the summaries for an overview."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, exists, func, or_, select

from memline.domain.memory import MemoryType, Origin, Status
from memline.store.tables.derived import derived, derived_members
from memline.store.tables.memories import links, memories, sources, wordings

# Bounds the reading for an overview. Only the most recently said of each type are looked at.
_RECENT = 500
SAID_BY_THE_USER = (
    exists()
    .where(
        wordings.c.memory_id == memories.c.id,
        sources.c.wording_id == wordings.c.id,
        sources.c.origin != Origin.ASSISTANT,
    )
    .correlate(memories)
)


class TagSummary(NamedTuple):
    id: int
    project: str | None
    tag: str
    text: str


def recent(
    connection: Connection,
    user: str,
    project: str | None,
    type: MemoryType,
    tags: Collection[str],
    *,
    findings: bool | None,
) -> list[str]:
    """Active memories that are not pinned, latest first: one project's, the user-wide ones for "", or all."""
    query = select(memories.c.id, memories.c.tags).filter_by(
        user_id=user, type=type, status=Status.ACTIVE, pinned=False
    )
    if project is not None:
        query = query.filter_by(project=project or None)
    query = query.order_by(memories.c.last_said_at.desc(), memories.c.id)
    latest = (query if tags else query.limit(_RECENT)).add_columns(SAID_BY_THE_USER.label("said"))
    return [
        row.id
        for row in connection.execute(latest)
        if findings in (None, not row.said) and (not tags or any(tag in tags for tag in row.tags))
    ][:_RECENT]


def summaries(connection: Connection, user: str, project: str | None) -> list[TagSummary]:
    """Those that stand, with the most members first. A project brings the user-wide ones too."""
    size = select(func.count()).where(derived_members.c.derived_id == derived.c.id).scalar_subquery()
    query = select(derived).filter_by(user_id=user, kind="summary").order_by(size.desc(), derived.c.id)
    rows = connection.execute(query.where(derived.c.scope.in_(("", project))) if project else query)
    return [TagSummary(row.id, row.scope or None, row.key, row.body["text"]) for row in rows if row.body]


def members(connection: Connection, derived_id: int) -> dict[str, bool]:
    """Most recently said first, each with whether it can cease to be current while its row stays as it is.

    A temporary memory can, as time passes, and so can one that a project's own memory hides.
    """
    linked = (exists().where(end == memories.c.id) for end in (links.c.first_id, links.c.second_id))
    rows = connection.execute(
        select(memories.c.id, or_(memories.c.type == MemoryType.TEMPORARY, *linked))
        .join(derived_members, derived_members.c.memory_id == memories.c.id)
        .where(derived_members.c.derived_id == derived_id)
        .order_by(memories.c.last_said_at.desc(), memories.c.id)
    )
    return {memory_id: bool(unsteady) for memory_id, unsteady in rows}
