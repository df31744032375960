"""Finding, counting and describing a user's memories."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, and_, bindparam, case, func, or_, select

from memline.domain.memory import Change, LoggedChange, MemoryType, Status
from memline.domain.timeline import Expiry
from memline.errors import InvalidInputError, NotFoundError
from memline.store.expressions import one_of
from memline.store.tables.memories import history, memories, wordings

_ID_OR_PREFIX = re.compile(r"[0-9a-f]{4,12}")
IS_MEMORY = memories.c.status != Status.REQUEST
_TOUCH = memories.update().where(one_of(memories.c.id, "ids"))
_TAKEN_BACK = select(memories.c.id).where(
    memories.c.user_id == bindparam("user"),
    (memories.c.status == Status.RETRACTED) | (memories.c.status == Status.REQUEST),
)


def lapsed(expiry: Expiry) -> ColumnElement[bool]:
    """A temporary memory whose time is over, and that no job has marked yet."""
    dated = memories.c.lasts_until
    return and_(
        memories.c.status == Status.ACTIVE,
        memories.c.type == MemoryType.TEMPORARY,
        ~memories.c.pinned,
        or_(dated <= expiry.now, dated.is_(None) & (memories.c.last_said_at <= expiry.said_by)),
    )


def status_given(expiry: Expiry) -> ColumnElement[str]:
    return case((lapsed(expiry), Status.EXPIRED.value), else_=memories.c.status)


def ids(
    connection: Connection,
    user: str,
    *,
    expiry: Expiry,
    status: Status | None = None,
    project: str | None = None,
    exact_project: bool = False,
    types: Collection[MemoryType] = (),
    tags: Collection[str] = (),
    pinned: bool | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> list[str]:
    """Most recently said first. A project brings the user-wide memories too, and any of `tags` will do."""
    query = select(memories.c.id, memories.c.tags).where(memories.c.user_id == user)
    query = query.where(status_given(expiry) == status if status else IS_MEMORY)
    if exact_project:
        query = query.where(memories.c.project == project)
    elif project:
        query = query.where(or_(memories.c.project == project, memories.c.project.is_(None)))
    if types:
        query = query.where(memories.c.type.in_(types))
    if pinned is not None:
        query = query.where(memories.c.pinned == pinned)
    query = query.order_by(memories.c.last_said_at.desc(), memories.c.id)
    if not tags:
        return list(connection.scalars(query.limit(limit).offset(offset)))
    tagged = [row.id for row in connection.execute(query) if any(tag in tags for tag in row.tags)]
    return tagged[offset:][:limit]


def ids_by_place(connection: Connection, user: str, project: str | None, expiry: Expiry) -> list[str]:
    """User-wide memories and then each project's, each with the active ones first."""
    query = select(memories.c.id).where(memories.c.user_id == user, IS_MEMORY)
    if project:
        query = query.where(or_(memories.c.project == project, memories.c.project.is_(None)))
    order = (memories.c.project.nulls_first(), status_given(expiry), memories.c.last_said_at.desc())
    return list(connection.scalars(query.order_by(*order, memories.c.id)))


def ids_taken_back(connection: Connection, user: str) -> list[str]:
    """Retracted memories, and the requests to forget."""
    return list(connection.scalars(_TAKEN_BACK, {"user": user}))


def resolve(connection: Connection, user: str, given: str) -> str:
    """The memory that an id names. A unique prefix will do, and so will the id of one merged into it."""
    prefix = given.strip().lower()
    found: Sequence[str] = []
    if _ID_OR_PREFIX.fullmatch(prefix):
        # Spelled so that SQLite goes by the range of ids, and not through all the user's memories.
        query = select(memories.c.id).where(memories.c.user_id + "" == user)
        starts = (prefix.ljust(12, "0"), prefix.ljust(12, "f"))
        own = query.where(memories.c.id.between(*starts))
        merged = query.join(wordings).where(wordings.c.id.between(*starts))
        merged = merged.where(wordings.c.id.not_in(own.correlate(None)))
        found = connection.scalars(own.union(merged).limit(2)).all()
    if len(found) > 1:
        raise InvalidInputError(f"more than one memory's id starts with {prefix}; give more of it")
    if not found:
        raise NotFoundError(
            f"there is no memory {given[:40]!r} for this user; `memline list --all` shows ids"
        )
    return found[0]


def changes(connection: Connection, memory_id: str) -> list[Change]:
    """A memory's history, oldest first."""
    rows = connection.execute(
        select(history, wordings.c.content)
        .outerjoin(wordings, wordings.c.id == history.c.wording_id)
        .where(history.c.memory_id == memory_id)
        .order_by(history.c.id)
    )
    return [Change(row.at, row.action, row.actor, row.detail, row.other_id, row.content) for row in rows]


def changes_after(connection: Connection, user: str, number: int, limit: int) -> list[LoggedChange]:
    """The newest entries in the histories of all a user's memories."""
    rows = connection.execute(
        select(*history.c["memory_id", "at", "action", "actor", "detail", "other_id", "wording_id"])
        .add_columns(history.c.id.label("number"), wordings.c.content.label("wording"))
        .outerjoin(wordings, wordings.c.id == history.c.wording_id)
        .where(history.c.id > number)
        .where(
            select(memories.c.id).filter_by(id=history.c.memory_id, user_id=user).where(IS_MEMORY).exists()
        )
        .order_by(history.c.id.desc())
        .limit(limit)
    )
    return [LoggedChange(**row) for row in rows.mappings()]


def texts(connection: Connection, user: str) -> Iterator[tuple[str, str, bytes]]:
    """Every wording of a user's: its memory's id, its text and its packed terms."""
    query = select(memories.c.id, wordings.c.content, wordings.c.terms).join(wordings)
    return iter(connection.execute(query.where(memories.c.user_id == user)))


def counts(connection: Connection, user: str | None, expiry: Expiry) -> Counter[tuple[str, str]]:
    """How many memories there are of each status and type."""
    rows = select(status_given(expiry).label("status"), memories.c.type).where(IS_MEMORY)
    each = (rows if user is None else rows.where(memories.c.user_id == user)).subquery()
    found = connection.execute(select(each, func.count()).group_by(*each.c))
    return Counter({(status, type_): count for status, type_, count in found})


def touch(connection: Connection, memory_ids: list[str], now: datetime) -> None:
    """Record a use. It is not counted as a change, so that recalling leaves other caches warm."""
    connection.execute(_TOUCH, {"ids": memory_ids, "used_at": now})
