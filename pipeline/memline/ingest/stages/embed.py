"""Embed: a vector for each candidate."""

from collections.abc import Sequence

from memline.domain.work import Stage, WorkItem
from memline.models.embedder import Embedder


def embed(jobs: Sequence[WorkItem], embedder: Embedder) -> None:
    drafts = [draft for job in jobs for draft in job.work.drafts]
    vectors = embedder.embed([draft.candidate.content for draft in drafts]) if drafts else ()
    for draft, vector in zip(drafts, vectors, strict=True):
        draft.vector = vector.astype("<f4").tobytes()
    for job in jobs:
        job.work.embedding_model = embedder.name
        job.stage = Stage.DEDUPE
