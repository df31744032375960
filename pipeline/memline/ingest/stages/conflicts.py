"""Conflicts: a verdict on each nominated pair."""

from collections.abc import Sequence
from dataclasses import replace

from memline.backends.protocols import Backend
from memline.domain.health import guarded
from memline.domain.verdicts import JudgedStatement, Pair
from memline.domain.work import Nomination, Stage, WorkItem
from memline.store import Connection
from memline.store.database import Database
from memline.store.memories import loader
from memline.text.relatives import introduction_in
from memline.text.words import clip, storable

_MAX_REASON_CHARACTERS = 300


def conflicts(jobs: Sequence[WorkItem], database: Database, backend: Backend) -> None:
    with database.read() as connection:
        asked = [each for job in jobs for each in _pairs(connection, job)]
    verdicts = backend.judge.judge([pair for _, pair in asked]) if asked else []
    for (nomination, pair), judged in zip(asked, verdicts, strict=True):
        verdict = guarded(pair, judged)
        nomination.verdict = replace(verdict, reason=clip(storable(verdict.reason), _MAX_REASON_CHARACTERS))
    for job in jobs:
        job.work.nominations = [each for each in job.work.nominations if each.verdict]
        job.backend = job.backend or backend.name
        job.stage = Stage.WRITE


def _pairs(connection: Connection, job: WorkItem) -> list[tuple[Nomination, Pair]]:
    """The unjudged pairs, but for any whose stored side has been forgotten or edited since."""
    unjudged = job.work.unjudged
    statements = {
        draft.digest: JudgedStatement(
            draft.candidate.content,
            draft.candidate.type,
            draft.said_at,
            draft.candidate.person,
            draft.candidate.tags,
        )
        for draft in sorted(job.work.drafts, key=lambda draft: draft.said_at, reverse=True)
    }
    wanted = {
        digest for each in unjudged for digest in (each.earlier, each.later, each.introduction) if digest
    }
    statements |= loader.statements(connection, job.user, wanted - statements.keys())
    pairs = []
    for each in unjudged:
        if each.earlier in statements and each.later in statements:
            pair = Pair(statements[each.earlier], statements[each.later])
            pairs.append((each, _under_one_name(pair, statements.get(each.introduction or ""))))
    return pairs


def _under_one_name(pair: Pair, introducing: JudgedStatement | None) -> Pair:
    """A judge sees only the pair, so `Mei` is put to it as `my sister`."""
    if not (person := introducing and introduction_in(introducing.content)):
        return pair
    earlier, later = pair.earlier, pair.later
    if person.is_named_in(earlier.content):
        return Pair(replace(earlier, content=person.by_role(earlier.content), person=later.person), later)
    return Pair(earlier, replace(later, content=person.by_role(later.content), person=earlier.person))
