"""What a search reads about excerpts.

Building a statement takes longer than running it, so those that every prompt needs are built once.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from sqlalchemy import Connection, Select, Text, bindparam, func, or_, select

from memline.domain.history import Bounds, Excerpt
from memline.store.database import in_chunks
from memline.store.expressions import EpochSeconds, one_of
from memline.store.history.full_text import all_ids
from memline.store.history.reader import MESSAGE_ID
from memline.store.tables.history import conversations, excerpts, messages

_COUNTED = 20_000

_USER = bindparam("user", type_=Text)
_OWN = excerpts.c.user_id == _USER
# Spelled so that SQLite finds the rows in some other way than through all the user's.
_OWN_IF_FOUND = excerpts.c.user_id + "" == _USER
_GIVEN = one_of(excerpts.c.id, "ids") & _OWN_IF_FOUND
_JOINED = excerpts.join(messages).join(conversations)
_WITHIN = {
    # From inside a project, a search also finds what was said in none.
    "project": or_(messages.c.project == bindparam("project"), messages.c.project.is_(None)),
    # By a conversation's period, the database spares reading the others' messages.
    "since": (messages.c.said_at >= bindparam("since")) & (conversations.c.ended_at >= bindparam("since")),
    "until": (messages.c.said_at <= bindparam("until")) & (conversations.c.started_at <= bindparam("until")),
    "conversations": one_of(conversations.c.conversation_id, "conversations"),
    "but_not": conversations.c.conversation_id != bindparam("but_not"),
}

_IDS = select(excerpts.c.id).where(_OWN)
_IDS_GIVEN = select(excerpts.c.id).select_from(_JOINED).where(_GIVEN)
_IDS_BY_CONVERSATION = select(excerpts.c.id).select_from(_JOINED).where(conversations.c.user_id == _USER)
_NEWEST = _IDS.order_by(excerpts.c.id.desc()).limit(1)
_ENDS = select(
    _IDS.order_by(excerpts.c.id).limit(1).scalar_subquery(),
    _NEWEST.offset(_COUNTED - 1).scalar_subquery(),
    _NEWEST.scalar_subquery(),
)
_COUNT = _IDS.with_only_columns(func.count())
_AWAITED = select(excerpts.c.id).where(
    excerpts.c.due_at.is_not(None), _OWN_IF_FOUND, excerpts.c.id + 0 <= bindparam("up_to")
)
_PLACES = _IDS_GIVEN.add_columns(
    *excerpts.c["message", "start", "words", "weight", "terms"], *messages.c["conversation", "role"]
)
_TEXTS = _IDS_GIVEN.add_columns(
    func.substr(messages.c.text, excerpts.c.start + 1, excerpts.c.end - excerpts.c.start).label("text"),
    MESSAGE_ID,
    *messages.c["role", "name", "said_at", "project"],
    *conversations.c["conversation_id", "title"],
)
_OPENINGS = (
    select(func.min(excerpts.c.id).label("id"), func.max(messages.c.said_at).label("last_said"))
    .select_from(_JOINED)
    .where(one_of(conversations.c.id, "ids"), excerpts.c.words >= bindparam("least_words"))
    .group_by(conversations.c.id)
)
_VECTORS = (
    select(excerpts.c.id, EpochSeconds(messages.c.said_at), messages.c.project, excerpts.c.vector)
    .join_from(excerpts, messages)
    .where(excerpts.c.vector.is_not(None))
)
_NEXT_VECTORS = (
    _VECTORS.where(_OWN, excerpts.c.id > bindparam("after"), excerpts.c.id <= bindparam("last"))
    .order_by(excerpts.c.id)
    .limit(bindparam("page"))
)
_VECTORS_GIVEN = _VECTORS.where(_GIVEN)


def load(connection: Connection, user: str, ids: Iterable[int], bounds: Bounds) -> dict[int, Excerpt]:
    """Those that are the user's and within bounds, with no score yet."""
    rows = connection.execute(*_bounded(_TEXTS, bounds, user=user, ids=ids))
    _, *names = rows.keys()
    return {row[0]: Excerpt(**dict(zip(names, row[1:], strict=True)), score=0) for row in rows.all()}


def extent(connection: Connection, user: str) -> tuple[int, int, int]:
    """How many excerpts the user has, and the first and last id. Very many are estimated from the newest."""
    first, last_counted, last = connection.execute(_ENDS, {"user": user}).one()
    if last_counted is None:
        return connection.execute(_COUNT, {"user": user}).scalar_one(), first or 0, last or 0
    return _COUNTED * (last - first) // (last - last_counted), first, last


def newest(connection: Connection, user: str) -> int:
    return connection.scalar(_NEWEST, {"user": user}) or 0


def awaited(connection: Connection, user: str, up_to: int) -> list[int]:
    """The ids of those that are still to get a vector."""
    return all_ids(connection, _AWAITED, {"user": user, "up_to": up_to})


def ids_within(
    connection: Connection, user: str, bounds: Bounds, among: list[int] | None = None
) -> list[int]:
    query = _IDS_GIVEN if among is not None else _IDS if bounds == Bounds() else _IDS_BY_CONVERSATION
    return all_ids(connection, *_bounded(query, bounds, user=user, ids=among))


def projects(connection: Connection, user: str) -> set[str | None]:
    return set(connection.scalars(select(conversations.c.project).filter_by(user_id=user).distinct()))


def vectors(
    connection: Connection, user: str, span: tuple[int, int], others: Iterable[int], page: int
) -> Iterator[Sequence[Any]]:
    """Pages of id, seconds, project and vector: for the ids in a span, less its start, and for `others`."""
    after, last = span
    while after < last:
        values = {"user": user, "after": after, "last": last, "page": page}
        if not (rows := connection.execute(_NEXT_VECTORS, values).all()):
            break
        yield rows
        after = rows[-1].id
    for chunk in in_chunks(others):
        if rows := connection.execute(_VECTORS_GIVEN, {"user": user, "ids": chunk}).all():
            yield rows


def places(
    connection: Connection, user: str, ids: Iterable[int], bounds: Bounds, but_not: str | None
) -> Sequence[Any]:
    """All that ranking needs of those within bounds, short of their text. `but_not` names a conversation."""
    return connection.execute(*_bounded(_PLACES, bounds, user=user, ids=ids, but_not=but_not)).all()


def topics(connection: Connection, user: str, conversation_ids: Iterable[str]) -> dict[str, str]:
    """Each conversation's title, or else what it began by asking."""
    topic = func.coalesce(conversations.c.title, conversations.c.handoff["asked"].as_string(), "")
    named = conversations.c.conversation_id
    query = select(named, topic).where(conversations.c.user_id == user, named.in_(conversation_ids))
    return {row[0]: row[1] for row in connection.execute(query)}


def openings(connection: Connection, user: str, bounds: Bounds, least_words: int, limit: int) -> list[int]:
    """Of each conversation, the first excerpt within bounds that has so many words. The latest are first."""
    latest = select(*conversations.c["id", "ended_at"]).filter_by(user_id=user)
    latest = latest.where(conversations.c.ended_at >= bounds.since) if bounds.since else latest
    latest = latest.where(conversations.c.started_at <= bounds.until) if bounds.until else latest
    found: list[Any] = []
    for some in in_chunks(connection.execute(latest.order_by(conversations.c.ended_at.desc())).all()):
        if len(found) == limit and found[-1].last_said >= some[0].ended_at:
            break
        given = {"ids": [each.id for each in some], "least_words": least_words}
        found += connection.execute(*_bounded(_OPENINGS, bounds, **given))
        found = sorted(found, key=lambda each: each.last_said, reverse=True)[:limit]
    return [each.id for each in found]


def _bounded(query: Select[Any], bounds: Bounds, **values: Any) -> tuple[Select[Any], dict[str, Any]]:
    """The query with a condition for each bound that is set, and all its parameters."""
    values |= {"project": bounds.project or None, "since": bounds.since, "until": bounds.until}
    values["conversations"] = bounds.conversations
    return _narrowed(query, *(name for name in _WITHIN if values.get(name) is not None)), values


@cache
def _narrowed(query: Select[Any], *bounds: str) -> Select[Any]:
    return query.where(*(_WITHIN[name] for name in bounds))
