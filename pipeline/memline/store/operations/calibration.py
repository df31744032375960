"""How the token estimate compared with a model's real counts."""

import json
from datetime import datetime

from sqlalchemy import Connection, select

from memline.store.expressions import put_rows
from memline.store.tables.users import properties
from memline.text.tokens import UNCALIBRATED, Scale


def scale(connection: Connection, model: str) -> tuple[Scale, datetime | None]:
    """With when it was measured."""
    value = connection.scalar(select(properties.c.value).where(properties.c.name == _name(model)))
    if value is None:
        return UNCALIBRATED, None
    latin, cjk, at = json.loads(value)
    return Scale(latin, cjk), datetime.fromisoformat(at)


def put(connection: Connection, model: str, measured: Scale, at: datetime) -> None:
    value = json.dumps([measured.latin, measured.cjk, at.isoformat()])
    put_rows(connection, properties, {"name": _name(model), "value": value})


def _name(model: str) -> str:
    return f"token_scale {model}"
