"""What awaits a person's review, most pressing first."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, FromClause, Select, and_, case, func, or_, select

from memline.domain.memory import MemoryType, Status
from memline.domain.records import LinkKind
from memline.store.tables.memories import links, memories


@dataclass(frozen=True, slots=True, kw_only=True)
class Criteria:
    """With no user, everybody's memories. A project brings the user-wide ones too."""

    least_confidence: float
    recalled_above: float
    unreviewed_since: datetime
    user: str | None = None
    project: str | None = None


def entries(connection: Connection, criteria: Criteria) -> dict[str, list[tuple[str, ...]]]:
    """For each reason, the id or the pair of ids of each entry."""
    return {
        reason: [tuple(row) for row in connection.execute(query)]
        for reason, query in _queries(criteria).items()
    }


def counts(connection: Connection, criteria: Criteria) -> dict[str, int]:
    return {
        reason: connection.scalar(select(func.count()).select_from(query.order_by(None).subquery())) or 0
        for reason, query in _queries(criteria).items()
    }


def _queries(criteria: Criteria) -> dict[str, Select[*tuple[Any, ...]]]:
    single = select(memories.c.id).where(*_in_question(memories, criteria), ~memories.c.pinned)
    doubtful = single.where(memories.c.confidence <= criteria.recalled_above).order_by(
        memories.c.confidence.desc(), memories.c.last_said_at.desc(), memories.c.id
    )
    # A wrong memory does most harm while it is in use, and is likelier the older it is.
    stale = single.where(
        memories.c.confidence > criteria.recalled_above,
        memories.c.type.in_([MemoryType.FACT, MemoryType.PREFERENCE]),
        func.coalesce(memories.c.reviewed_at, memories.c.stored_at) <= criteria.unreviewed_since,
    ).order_by(memories.c.used_at.desc().nulls_last(), memories.c.last_said_at, memories.c.id)
    retracted = (
        select(memories.c.id)
        .where(memories.c.status == Status.RETRACTED, *_in_reach(memories, criteria))
        .order_by(memories.c.superseded_at.desc(), memories.c.id)
    )
    return {
        "retracted": retracted,
        "unsure_pair": _unsure_pairs(criteria),
        "low_confidence": doubtful,
        "stale": stale,
    }


def _unsure_pairs(criteria: Criteria) -> Select[str, str]:
    one, other = memories.alias(), memories.alias()
    one_is_later = one.c.last_said_at > other.c.last_said_at
    # Two firm rivals in one scope are both active only when a model contradicts the user.
    disputed = and_(
        links.c.kind == LinkKind.REPLACES,
        one.c.project.is_not_distinct_from(other.c.project),
        *(each.c.confidence > criteria.recalled_above for each in (one, other)),
    )
    return (
        select(links.c.first_id, links.c.second_id)
        .join_from(links, one, one.c.id == links.c.first_id)
        .join(other, other.c.id == links.c.second_id)
        .where((links.c.kind == LinkKind.UNSURE) | disputed)
        # A link stays within one user. Naming them twice makes SQLite pair all their memories up first.
        .where(*_in_question(one, criteria), *_in_question(other, replace(criteria, user=None)))
        # A pinned memory is not called into question, though it may replace an older one.
        .where(~one.c.pinned | one_is_later, ~other.c.pinned | (other.c.last_said_at > one.c.last_said_at))
        .order_by(case((one_is_later, one.c.last_said_at), else_=other.c.last_said_at).desc(), *links.c[:2])
    )


def _in_question(table: FromClause, criteria: Criteria) -> list[ColumnElement[bool]]:
    """What expiry or pruning will take anyway is not worth a person's time."""
    return [
        table.c.status == Status.ACTIVE,
        table.c.type != MemoryType.TEMPORARY,
        table.c.confidence >= criteria.least_confidence,
        *_in_reach(table, criteria),
    ]


def _in_reach(table: FromClause, criteria: Criteria) -> list[ColumnElement[bool]]:
    conditions = []
    if criteria.user is not None:
        conditions.append(table.c.user_id == criteria.user)
    if criteria.project is not None:
        conditions.append(or_(table.c.project == criteria.project, table.c.project.is_(None)))
    return conditions
