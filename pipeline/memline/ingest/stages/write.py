"""Write: one short transaction under the user's lock, which also moves the ledger row on."""

from memline.domain.work import Nomination, Stage, Work, WorkItem
from memline.errors import LeaseLostError
from memline.index.cache import IndexCache
from memline.ingest.stages.filer import Filer
from memline.ingest.stages.neighbours import nominate
from memline.store import users
from memline.store.database import Database
from memline.store.history import handoffs
from memline.store.memories.editor import Editor
from memline.store.queue import arrivals, ledger


def write(job: WorkItem, editor: Editor, indexes: IndexCache, embedding_model: str) -> None:
    """Raises LeaseLostError, on which the editor's transaction has to be rolled back."""
    if job.work.drafts and job.work.embedding_model != embedding_model:
        job.stage = Stage.EMBED
    else:
        _store(job, editor, indexes, embedding_model)
    if not ledger.advance(editor.connection, job, editor.now):
        raise LeaseLostError


def _store(job: WorkItem, editor: Editor, indexes: IndexCache, embedding_model: str) -> None:
    work = job.work
    if work.drafts:
        stored = editor.user.embedding_model or users.adopt_embedding_model(
            editor.connection, embedding_model
        )
        users.check_embedding_model(stored, embedding_model)
        if editor.user.changes != work.seen_changes:
            work.nominations += _late_neighbours(job, editor, indexes)
    _date_by_arrival(job, editor)
    filer = Filer(editor, job)
    unjudged = filer.run()
    editor.save()
    for record in editor.open([job.memory_id] if job.memory_id else []):
        job.memory_id = record.refined_by or record.id
    job.outcome.superseded += editor.superseded
    if work.account and job.conversation_id and not filer.met_forgotten:
        handoffs.tell(editor.connection, job.user, job.conversation_id, work.account)
    # Whoever writes from here on sees these drafts, so further rounds bring only verdicts.
    job.work = Work(nominations=unjudged)
    job.stage = Stage.CONFLICTS if unjudged else None


def _date_by_arrival(job: WorkItem, editor: Editor) -> None:
    """For a row that an earlier version queued, or that was queued while the clock was fast."""
    work = job.work
    if any(arrivals.is_ahead(draft.said_at, editor.now) for draft in work.drafts):
        arrived = min(arrivals.of_event(editor.connection, job.id), editor.now)
        for draft in work.drafts:
            draft.said_at = min(draft.said_at, arrived)


def _late_neighbours(job: WorkItem, editor: Editor, indexes: IndexCache) -> list[Nomination]:
    compared = {frozenset((each.earlier, each.later)) for each in job.work.nominations}
    now_near = nominate(editor.connection, editor.user, job, indexes)
    return [each for each in now_near if frozenset((each.earlier, each.later)) not in compared]


def warm_index(job: WorkItem, database: Database, indexes: IndexCache) -> None:
    """Loading a large index must not happen under the lock."""
    if job.work.drafts:
        with database.read() as connection:
            user = users.get(connection, job.user)
            if user.changes != job.work.seen_changes:
                with indexes.current(connection, user):
                    pass
