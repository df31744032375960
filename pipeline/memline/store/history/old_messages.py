"""The messages that have been kept for as long as they may be."""

from collections import defaultdict
from datetime import datetime

from sqlalchemy import Connection, case, select

from memline.store.tables.history import conversations, messages
from memline.text.clock import UNDATED

_DATED = UNDATED.replace(year=UNDATED.year + 1)


def said_before(connection: Connection, cutoff: datetime) -> dict[str, list[int]]:
    """By user. One without a date counts from when its conversation was stored."""
    at = case((messages.c.said_at < _DATED, conversations.c.stored_at), else_=messages.c.said_at)
    old = select(messages.c.user_id, messages.c.id).join(conversations)
    found = defaultdict(list)
    for user, row in connection.execute(old.where(conversations.c.started_at < cutoff, at < cutoff)):
        found[user].append(row)
    return found
