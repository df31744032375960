"""Setting memories up for the lifecycle rules, and reading what the rules left."""

from datetime import timedelta

from sqlalchemy import select

from memline.store.memories import loader
from memline.store.operations import jobs
from memline.store.tables.derived import derived, derived_members
from tests.support.inside import reading, runtime_of

MOMENT = timedelta(microseconds=1)


def counts(report, *names):
    """What the named jobs, or all of them, did. None may have failed."""
    assert report.errors == {}
    results = [report.jobs[name] for name in names or report.jobs]
    return {key: count for result in results for key, count in result.counts.items() if count}


def pin(memline, memory):
    with runtime_of(memline).editing("default", actor="person") as editor:
        editor.open([memory.id])[0].pinned = True
        editor.save()


def stored_status(memline, memory):
    """The status in the store. A reader is shown a lapsed memory as expired whatever this is."""
    with reading(memline) as connection:
        return loader.records(connection, "default", [memory.id])[memory.id].status


def job_states(memline):
    with reading(memline) as connection:
        return jobs.states(connection)


def summaries(memline):
    """Each summary's text (None if withdrawn) and members, by user, scope and tag."""
    found = {}
    with reading(memline) as connection:
        for row in connection.execute(select(derived).filter_by(kind="summary")).all():
            members = connection.scalars(select(derived_members.c.memory_id).filter_by(derived_id=row.id))
            found[row.user_id, row.scope, row.key] = (row.body and row.body["text"], set(members))
    return found
