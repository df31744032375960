"""Choosing what a new statement should be compared with.

Similarity cannot tell a repeat from a reversal, and a reversal can be quite dissimilar. So
neighbours are chosen by rank, and a judge decides.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime

from memline.domain.extraction import Candidate
from memline.domain.memory import Origin, Status
from memline.domain.records import Record, Wording
from memline.domain.verdicts import Relation, Verdict
from memline.domain.work import Draft, Nomination, WorkItem
from memline.index.arrays import STATUSES, USER_WIDE, Index, Mask, Scores, best_rows, subject_code
from memline.index.cache import IndexCache
from memline.recall.keywords import telling_keywords
from memline.store import Connection
from memline.store.memories import loader
from memline.store.users import User
from memline.text.terms import packed_terms
from memline.text.words import normalise

_BY_VECTOR, _BY_KEYWORD, _BY_SUBJECT = 3, 2, 2
_LEAST_COSINE = 0.15
_LEAST_KEYWORD_SHARE = 0.25
_REPEAT_COSINE = 0.92
_FILLER = frozenset(["a", "an", "the", "really", "just", "very", "please", "actually", *"的啊吧呢呀哦很"])


@dataclass(frozen=True, slots=True)
class _Side:
    digest: str
    content: str
    order: tuple[datetime, int, int]


def nominate(connection: Connection, user: User, job: WorkItem, indexes: IndexCache) -> list[Nomination]:
    """Pairs of each draft with its neighbours in the store and in its own event."""
    by_time = sorted(job.work.drafts, key=lambda draft: _side_of(draft).order, reverse=True)
    drafts = list({draft.digest: draft for draft in by_time}.values())
    if not drafts:
        return []
    known = loader.ids_by_digest(connection, [draft.digest for draft in drafts])
    with indexes.current(connection, user) as index:
        stored = _neighbours(index, job, drafts, known)
    records = loader.records(connection, user.id, {*known.values(), *(i for each in stored for i in each)})
    retired = {i for i in known.values() if i in records and records[i].status is not Status.ACTIVE}
    linked = {frozenset((link.first_id, link.second_id)) for link in loader.links_of(connection, retired)}
    siblings = _neighbours(_index_of(job, drafts), job, drafts, {each.digest: each.digest for each in drafts})
    by_digest = {draft.digest: draft for draft in drafts}

    nominations: dict[frozenset[str], Nomination] = {}
    for draft, near, beside in zip(drafts, stored, siblings, strict=True):
        others = [(_side_of(records[i]), cosine) for i, cosine in near.items() if i in records]
        others += [(_side_of(by_digest[digest]), cosine) for digest, cosine in beside.items()]
        if same := records.get(known.get(draft.digest, "")):
            # Its pairs were judged before. Only those that it now precedes read differently.
            others = [(o, c) for o, c in others if draft.said_at < o.order[0] < same.first_said_at]
            if same.id in retired and job.origin is not Origin.MODEL:
                # It may become current again, and may never have met what is current or is said with it.
                unmet = {i: c for i, c in near.items() if i in records and records[i].status is Status.ACTIVE}
                unmet |= {known[digest]: cosine for digest, cosine in beside.items() if digest in known}
                others += [
                    (_side_of(records[i]), cosine)
                    for i, cosine in unmet.items()
                    if i in records and i != same.id and frozenset((same.id, i)) not in linked
                ]
        for other, cosine in others:
            nominations.setdefault(
                frozenset((draft.digest, other.digest)), _pair(_side_of(draft), other, cosine)
            )
    return list(nominations.values())


def neighbours_of(index: Index, record: Record) -> list[str]:
    """The memories to compare a stored one with, once a person has reworded or restored it."""
    if not index.row_of:
        return []
    wording = record.wording
    vector = wording.vector or index.vectors[index.row_of[record.id]].tobytes()
    (cosines,) = index.cosines([vector])
    return [each for each, _ in _nearest(index, wording, cosines, record.project, record.id)]


def _neighbours(
    index: Index, job: WorkItem, drafts: list[Draft], own_ids: Mapping[str, str]
) -> list[dict[str, float]]:
    """For each draft, its neighbours' ids and cosines."""
    if not index.row_of:
        return [{} for _ in drafts]
    scans = index.cosines([draft.vector or b"" for draft in drafts])
    return [
        dict(_nearest(index, draft.candidate, cosines, job.scope_of(draft), own_ids.get(draft.digest)))
        for draft, cosines in zip(drafts, scans, strict=True)
    ]


def _nearest(
    index: Index, candidate: Candidate | Wording, cosines: Scores, scope: str | None, own_id: str | None
) -> Iterator[tuple[str, float]]:
    person = index.people.get(candidate.person and normalise(candidate.person), -1)
    pool: Mask = index["alive"] & (index["person"] == person)
    if scope:
        pool &= (index["scope"] == USER_WIDE) | (index["scope"] == index.scopes.get(scope, USER_WIDE))
    if own_id in index.row_of:
        pool[index.row_of[own_id]] = False
    shares = index.keyword_scores(telling_keywords(candidate.content), pool)
    # Old values and other projects can crowd out the current one, which is the one that has to be compared.
    current = (index["status"] == STATUSES[Status.ACTIVE]) & (index["scope"] == index.scopes.get(scope, -1))
    close = pool & (cosines >= _LEAST_COSINE)
    rows = best_rows(cosines, close, _BY_VECTOR) + best_rows(cosines, close & current, 1)
    rows += best_rows(shares, shares >= _LEAST_KEYWORD_SHARE, _BY_KEYWORD)
    if candidate.subject:
        about = pool & (index["subject"] == subject_code(candidate.subject))
        rows += best_rows(cosines, about, _BY_SUBJECT) + best_rows(cosines, about & current, _BY_SUBJECT)
    own = [index.row_of[own_id]] if own_id in index.row_of else []
    for row in dict.fromkeys(rows + [_latest(index, row) for row in rows + own]):
        if pool[row]:
            yield index.ids[row], float(cosines[row])


def _latest(index: Index, row: int) -> int:
    passed = set()
    while row not in passed:
        passed.add(row)
        row = index.row_of.get(index.successors[row] or "", row)
    return row


def _index_of(job: WorkItem, drafts: list[Draft]) -> Index:
    index = Index()
    if len(drafts) > 1:
        index.put(
            [
                (
                    *(
                        draft.digest,
                        job.scope_of(draft),
                        draft.candidate.type,
                        Status.ACTIVE,
                        None,
                        1,
                        False,
                        [],
                    ),
                    *(draft.said_at, draft.said_at, draft.candidate.person, draft.candidate.subject),
                    *(packed_terms(draft.candidate.content, ()), draft.vector),
                )
                for draft in drafts
            ]
        )
    return index


def _side_of(item: Draft | Record) -> _Side:
    if isinstance(item, Draft):
        return _Side(item.digest, item.candidate.content, (item.said_at, item.candidate.position, item.start))
    first = min(saying.moment for saying in item.sayings.values())
    return _Side(item.wording.digest or "", item.wording.content, first[:3])


def _pair(one: _Side, other: _Side, cosine: float) -> Nomination:
    earlier, later = sorted((one, other), key=lambda side: (side.order, side.content))
    # Numbers, names, negation and their order all agree when nothing but filler differs.
    plain_repeat = cosine >= _REPEAT_COSINE and _essence(one.content) == _essence(other.content)
    verdict = Verdict(Relation.REPEATS, "the same words") if plain_repeat else None
    return Nomination(earlier=earlier.digest, later=later.digest, verdict=verdict)


def _essence(text: str) -> list[str]:
    words = normalise(text).split()
    # A closing `a` is a name, as in `plan A`.
    return [word for word in words[:-1] if word not in _FILLER] + words[-1:]
