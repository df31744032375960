"""Stages that wait for a service to come back. Every process sees the same pause."""

from dataclasses import asdict, dataclass
from datetime import datetime

from sqlalchemy import Connection, bindparam, select

from memline.store.expressions import put_rows
from memline.store.tables.ledger import pauses

_ALL = select(pauses)
_END = pauses.delete().where(pauses.c.stage.in_(bindparam("stages")))
_END_LAPSED = _END.where(pauses.c.until <= bindparam("lapsed_by"))


@dataclass(frozen=True, slots=True)
class Pause:
    """It outlasts `until`, which is only the next try. A success ends it."""

    stage: str
    since: datetime
    until: datetime
    times: int
    reason: str


def current(connection: Connection) -> dict[str, Pause]:
    return {row.stage: Pause(*row) for row in connection.execute(_ALL)}


def put(connection: Connection, pause: Pause) -> None:
    put_rows(connection, pauses, asdict(pause))


def end(connection: Connection, stages: list[str], *, lapsed_by: datetime | None = None) -> None:
    connection.execute(_END_LAPSED if lapsed_by else _END, {"stages": stages, "lapsed_by": lapsed_by})
