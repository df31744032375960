"""What lies behind a client, for tests that set up a fault or check what no public method shows."""

from sqlalchemy import event

from memline.domain.work import Stage
from memline.ingest.runner import Runner


def runtime_of(memline):
    return memline._runtime


def store_of(memline):
    return runtime_of(memline).database


def reading(memline):
    """A connection to the client's store."""
    return store_of(memline).read()


def writing(memline):
    """A transaction on the client's store."""
    return store_of(memline).write()


def statements_of(memline):
    """A list that receives each SQL statement that the client runs from now on."""
    seen = []
    event.listen(store_of(memline)._engine, "before_cursor_execute", lambda *call: seen.append(call[2]))
    return seen


def runner_of(memline):
    return runtime_of(memline).once(Runner)


def step(memline, stage, limit=1, **options):
    """Run one stage once, as a worker does."""
    return runner_of(memline).step(stage, limit=limit, **options)


def advance_to(memline, stage):
    """Take up to ten events through the stages before this one."""
    for each in list(Stage)[: list(Stage).index(stage)]:
        step(memline, each, limit=10)


def finish_claimed(memline, stage, item):
    """Go on with an item that was claimed earlier, as a worker does when it wakes."""
    return runner_of(memline)._run(stage, [item])


def embedder_of(memline):
    return runtime_of(memline).embedder


def recently_embedded(memline):
    return set(embedder_of(memline)._recent)


def has_loaded_a_model(memline):
    return any(build.__name__ in ("_embedder", "_backend") for build in runtime_of(memline)._parts)


def next_event(chat):
    """What a chat would publish now."""
    return chat._transcript.as_event()
