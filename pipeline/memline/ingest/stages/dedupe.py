"""Dedupe: settle the plain repeats, and nominate near neighbours for the judge."""

from collections.abc import Sequence

from memline.domain.work import Stage, WorkItem
from memline.index.cache import IndexCache
from memline.ingest.stages.neighbours import nominate
from memline.store import users
from memline.store.database import Database


def dedupe(jobs: Sequence[WorkItem], database: Database, indexes: IndexCache, embedding_model: str) -> None:
    for job in jobs:
        work = job.work
        if work.embedding_model != embedding_model:
            job.stage = Stage.EMBED
            continue
        with database.read() as connection:
            user = users.get(connection, job.user)
            users.check_embedding_model(user.embedding_model, embedding_model)
            for draft in work.drafts:
                candidate = draft.candidate
                draft.digest = user.wording_digest(
                    job.scope_of(draft), candidate.person, candidate.content, request=draft.retracts
                )
            work.nominations = nominate(connection, user, job, indexes)
        work.seen_changes = user.changes
        job.stage = Stage.CONFLICTS if work.unjudged else Stage.WRITE
