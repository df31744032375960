"""What a search reads about excerpts."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, func, or_, select

from memline.domain.history import Bounds, Excerpt
from memline.store.database import in_chunks
from memline.store.history.full_text import all_ids
from memline.store.history.reader import MESSAGE_ID
from memline.store.tables.history import conversations, excerpts, messages

_COUNTED = 20_000


def within(bounds: Bounds) -> list[ColumnElement[bool]]:
    """Conditions on messages. From inside a project, a search also finds what was said in none."""
    conditions = []
    if bounds.project:
        conditions.append(or_(messages.c.project == bounds.project, messages.c.project.is_(None)))
    if bounds.since:
        conditions.append(messages.c.said_at >= bounds.since)
    if bounds.until:
        conditions.append(messages.c.said_at <= bounds.until)
    if bounds.conversations is not None:
        conditions.append(
            conversations.c.conversation_id.in_(
                bindparam(None, list(bounds.conversations), expanding=True, literal_execute=True)
            )
        )
    return conditions


def load(connection: Connection, user: str, ids: Iterable[int], bounds: Bounds) -> dict[int, Excerpt]:
    """Those that are the user's and within bounds, with no score yet."""
    text = func.substr(messages.c.text, excerpts.c.start + 1, excerpts.c.end - excerpts.c.start).label("text")
    query = (
        select(excerpts.c.id, text, MESSAGE_ID, *messages.c["role", "name", "said_at", "project"])
        .add_columns(*conversations.c["conversation_id", "title"])
        .select_from(excerpts.join(messages).join(conversations))
        .where(excerpts.c.user_id == user, *within(bounds))
    )
    found = {}
    for chunk in in_chunks(ids):
        for row in map(dict, connection.execute(query.where(excerpts.c.id.in_(chunk))).mappings()):
            excerpt_id = row.pop("id")
            found[excerpt_id] = Excerpt(**row, score=0)
    return found


def extent(connection: Connection, user: str) -> tuple[int, int, int]:
    """How many excerpts the user has, and the first and last id. Very many are estimated from the newest."""
    own = excerpts.c.user_id == user
    latest = select(excerpts.c.id).where(own).order_by(excerpts.c.id.desc()).limit(_COUNTED).subquery().c.id
    count, least, last = connection.execute(select(func.count(), func.min(latest), func.max(latest))).one()
    if count < _COUNTED:
        return count, least or 0, last or 0
    first = connection.execute(select(func.min(excerpts.c.id)).where(own)).scalar_one()
    return count * (last - first) // (last - least), first, last


def newest(connection: Connection, user: str) -> int:
    return connection.scalar(select(func.max(excerpts.c.id)).where(excerpts.c.user_id == user)) or 0


def awaited(connection: Connection, user: str, up_to: int) -> list[int]:
    """The ids of those that are still to get a vector."""
    # Spelled so that SQLite reads the small index of those that wait, and not all the user's rows.
    own = excerpts.c.user_id + "" == user
    waiting = select(excerpts.c.id).where(excerpts.c.due_at.is_not(None), own, excerpts.c.id + 0 <= up_to)
    return all_ids(connection, waiting)


def ids_within(
    connection: Connection, user: str, bounds: Bounds, among: list[int] | None = None
) -> list[int]:
    own = excerpts.c.user_id == user
    if bounds == Bounds() and among is None:
        return all_ids(connection, select(excerpts.c.id).where(own))
    query = select(excerpts.c.id).select_from(excerpts.join(messages).join(conversations))
    query = query.where(*within(bounds))
    if among is None:
        return all_ids(connection, query.where(*_going_on(user, bounds)))
    chosen = (query.where(own, excerpts.c.id.in_(chunk)) for chunk in in_chunks(among))
    return [each for some in chosen for each in all_ids(connection, some)]


def projects(connection: Connection, user: str) -> set[str | None]:
    return set(connection.scalars(select(conversations.c.project).filter_by(user_id=user).distinct()))


def vectors(
    connection: Connection, user: str, span: tuple[int, int], others: Iterable[int], page: int
) -> Iterator[Sequence[Any]]:
    """Pages of id, time, project and vector: for the ids in a span, less its start, and for `others`."""
    query = (
        select(excerpts.c.id, messages.c.said_at, messages.c.project, excerpts.c.vector)
        .join_from(excerpts, messages)
        .where(excerpts.c.user_id == user, excerpts.c.vector.is_not(None))
    )
    after, last = span
    while after < last:
        next_ones = query.where(excerpts.c.id > after, excerpts.c.id <= last).order_by(excerpts.c.id)
        if not (rows := connection.execute(next_ones.limit(page)).all()):
            break
        yield rows
        after = rows[-1].id
    for chunk in in_chunks(others):
        if rows := connection.execute(query.where(excerpts.c.id.in_(chunk))).all():
            yield rows


def places(
    connection: Connection, user: str, ids: Iterable[int], bounds: Bounds, but_not: str | None
) -> list[Any]:
    """All that ranking needs of those within bounds, short of their text. `but_not` names a conversation."""
    query = (
        select(*excerpts.c["id", "message", "start", "words", "weight", "terms"])
        .add_columns(*messages.c["conversation", "role", "said_at"])
        .select_from(excerpts.join(messages).join(conversations))
        .where(excerpts.c.user_id == user, *within(bounds))
    )
    if but_not is not None:
        query = query.where(conversations.c.conversation_id != but_not)
    return [
        row for chunk in in_chunks(ids) for row in connection.execute(query.where(excerpts.c.id.in_(chunk)))
    ]


def topics(connection: Connection, user: str, conversation_ids: Iterable[str]) -> dict[str, str]:
    """Each conversation's title, or else what it began by asking."""
    topic = func.coalesce(conversations.c.title, conversations.c.handoff["asked"].as_string(), "")
    named = conversations.c.conversation_id
    query = select(named, topic).where(conversations.c.user_id == user, named.in_(conversation_ids))
    return {row[0]: row[1] for row in connection.execute(query)}


def openings(connection: Connection, user: str, bounds: Bounds, least_words: int, limit: int) -> list[int]:
    """Of each conversation, the first excerpt within bounds that has so many words. The latest are first."""
    query = (
        select(func.min(excerpts.c.id))
        .select_from(excerpts.join(messages).join(conversations))
        .where(*_going_on(user, bounds), excerpts.c.words >= least_words, *within(bounds))
        .group_by(messages.c.conversation)
    )
    return list(connection.scalars(query.order_by(func.max(messages.c.said_at).desc()).limit(limit)))


def _going_on(user: str, bounds: Bounds) -> list[ColumnElement[bool]]:
    """The user's conversations of the period, by which the database spares reading the others' messages."""
    since = [conversations.c.ended_at >= bounds.since] if bounds.since else []
    until = [conversations.c.started_at <= bounds.until] if bounds.until else []
    return [conversations.c.user_id == user, *since, *until]
