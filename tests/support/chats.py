"""Short ways to write events, scripted verdicts and times."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import select

from memline.store.tables import whole_schema
from tests.support.inside import reading


def chat(*said, id="c1", at="2026-03-01T10:00:00Z", **fields):
    """An event in which the user says each text, and the assistant acknowledges it."""
    messages = []
    for number, text in enumerate(said):
        messages.append({"id": f"m{number}", "role": "user", "content": text})
        messages.append({"id": f"r{number}", "role": "assistant", "content": "Understood."})
    return {"conversation_id": id, "completed_at": at, "messages": messages, **fields}


def talk(*said, id="c1", at="2026-03-01T10:00:00Z", ids=True, **fields):
    """An event in which the user and the assistant say the texts in turn."""
    messages = [
        {"id": f"m{n}" if ids else None, "role": "assistant" if n % 2 else "user", "content": text}
        for n, text in enumerate(said)
    ]
    return {"conversation_id": id, "completed_at": at, "messages": messages, **fields}


def kept(memline, conversation_id="c1", **options):
    """The texts that history has of a conversation."""
    return [message.text for message in memline.conversation(conversation_id, **options).messages]


def ingest(memline, *events):
    receipts = [memline.publish(event) for event in events]
    memline.drain()
    return receipts


def contents(found):
    """The texts of hits or memories, in their order."""
    return [getattr(each, "memory", each).content for each in found]


def same_start_replaces(earlier, later):
    """A judge for sentences that end in their value, such as `Our database is MySQL.`"""
    return "replaces" if earlier.split()[:-1] == later.split()[:-1] else "coexists"


def everything_stored(memline):
    """Every value in every table, as one text."""
    with reading(memline) as connection:
        tables = whole_schema().sorted_tables
        return "\n".join(str(value) for t in tables for row in connection.execute(select(t)) for value in row)


class Clock:
    """Stands still until it is moved."""

    def __init__(self, now=datetime(2026, 7, 1, 12, tzinfo=UTC)):
        self.now = now

    def __call__(self):
        return self.now

    def advance(self, **duration):
        self.now += timedelta(**duration)
