"""Write: one short transaction under the user's lock, which also moves the ledger row on."""

from dataclasses import asdict

from memline.domain.memory import Status
from memline.domain.work import Nomination, Stage, WorkItem
from memline.errors import LeaseLostError
from memline.ingest.stages.filing import Filing
from memline.ingest.stages.neighbours import nominate
from memline.runtime.parts import Runtime
from memline.store import users
from memline.store.memories import derived
from memline.store.memories.editor import Editor
from memline.store.queue import arrivals, ledger


def write(job: WorkItem, runtime: Runtime) -> None:
    _warm_index(job, runtime)
    with runtime.editing(job.user, actor="write") as editor:
        if job.work.drafts and job.work.embedding_model != runtime.embedder.name:
            job.stage = Stage.EMBED
        else:
            _store(job, editor, runtime)
        if not ledger.advance(editor.connection, job, editor.now):
            raise LeaseLostError


def _store(job: WorkItem, editor: Editor, runtime: Runtime) -> None:
    work = job.work
    if work.drafts:
        stored_model = editor.user.embedding_model
        runtime.check_embedding_model(
            stored_model or users.adopt_embedding_model(editor.connection, runtime.embedder.name)
        )
        if editor.user.changes != work.seen_changes:
            work.nominations += _late_neighbours(job, editor, runtime)
    _date_by_arrival(job, editor)
    filing = Filing(editor, job)
    filing.run()
    editor.save()
    job.outcome.superseded += editor.superseded
    if work.said_at and job.conversation_id:
        # Its wording may rest on any of the passage's statements.
        holds = not filing.met_forgotten and all(each.status is Status.ACTIVE for each in filing.records)
        derived.put(
            editor.connection,
            job.user,
            "anchor",
            project=job.project,
            key=job.conversation_id,
            at=work.said_at,
            body=asdict(work.anchor) if work.anchor and holds else None,
            members=[record.id for record in filing.records],
        )
    # Whoever writes from here on sees these drafts, so one more round settles everything.
    work.nominations, work.drafts, work.anchor, work.said_at, work.again = (
        work.unjudged,
        [],
        None,
        None,
        False,
    )
    job.stage = Stage.CONFLICTS if work.nominations else None


def _date_by_arrival(job: WorkItem, editor: Editor) -> None:
    """For a row that an earlier version queued, or that was queued while the clock was fast."""
    work = job.work
    times = filter(None, [work.said_at, *(draft.said_at for draft in work.drafts)])
    if any(arrivals.is_ahead(at, editor.now) for at in times):
        arrived = min(arrivals.of_event(editor.connection, job.id), editor.now)
        work.said_at = work.said_at and min(work.said_at, arrived)
        for draft in work.drafts:
            draft.said_at = min(draft.said_at, arrived)


def _late_neighbours(job: WorkItem, editor: Editor, runtime: Runtime) -> list[Nomination]:
    compared = {frozenset((each.earlier, each.later)) for each in job.work.nominations}
    now_near = nominate(editor.connection, editor.user, job, runtime.indexes)
    return [each for each in now_near if frozenset((each.earlier, each.later)) not in compared]


def _warm_index(job: WorkItem, runtime: Runtime) -> None:
    """Loading a large index must not happen under the lock."""
    if job.work.drafts:
        with runtime.database.read() as connection:
            user = users.get(connection, job.user)
            if user.changes != job.work.seen_changes:
                with runtime.indexes.current(connection, user):
                    pass
