"""Dedupe: settle the plain repeats, and nominate near neighbours for the judge."""

from collections.abc import Sequence

from memline.domain.work import Stage, WorkItem
from memline.ingest.stages.neighbours import nominate
from memline.runtime.parts import Runtime
from memline.store import users


def dedupe(jobs: Sequence[WorkItem], runtime: Runtime) -> None:
    for job in jobs:
        work = job.work
        if work.embedding_model != runtime.embedder.name:
            job.stage = Stage.EMBED
            continue
        with runtime.database.read() as connection:
            user = users.get(connection, job.user)
            runtime.check_embedding_model(user.embedding_model)
            for draft in work.drafts:
                candidate = draft.candidate
                draft.digest = user.wording_digest(job.scope_of(draft), candidate.person, candidate.content)
            work.nominations = nominate(connection, user, job, runtime.indexes)
        work.seen_changes = user.changes
        job.stage = Stage.CONFLICTS if work.unjudged else Stage.WRITE
