"""Choosing what a new statement should be compared with.

Similarity cannot tell a repeat from a reversal, and a reversal can be quite dissimilar. So
neighbours are chosen by rank, and a judge decides.
"""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from memline.domain.extraction import Candidate
from memline.domain.memory import Status
from memline.domain.records import BY_A_MODEL, Record, Wording
from memline.domain.work import Draft, Nomination, WorkItem
from memline.index.arrays import Index, Mask, Scores, best_rows
from memline.index.cache import IndexCache
from memline.ingest.stages.pairs import pair_of, side_of
from memline.ingest.stages.people import People
from memline.store import Connection
from memline.store.memories import loader
from memline.store.memories.index_rows import IndexRow
from memline.store.users import User
from memline.text.lexicon import kindred
from memline.text.retractions import key_words
from memline.text.telling_words import telling_keywords
from memline.text.terms import packed_terms

_BY_VECTOR, _BY_KEYWORD, _BY_SUBJECT = 3, 2, 2
_HOLDING = (Status.ACTIVE, Status.REFINED)
_LEAST_COSINE = 0.15
_LEAST_KEYWORD_SHARE = 0.25
_REQUESTS_BY_KEYWORD, _MOST_RETRACTED = 8, 200


class _Words(NamedTuple):
    """What a statement's neighbours are looked up by."""

    telling: list[str]
    akin: set[str]


def nominate(connection: Connection, user: User, job: WorkItem, indexes: IndexCache) -> list[Nomination]:
    """Pairs of each draft with its neighbours in the store and in its own event."""
    by_time = sorted(job.work.drafts, key=lambda draft: side_of(draft).order, reverse=True)
    drafts = list({draft.digest: draft for draft in by_time}.values())
    if not drafts:
        return []
    known = loader.ids_by_digest(connection, [draft.digest for draft in drafts])
    words = [_words_of(draft.candidate.content) for draft in drafts]
    with indexes.current(connection, user) as index:
        people = People(connection, index, drafts)
        stored = _neighbours(index, job, drafts, words, known, people)
        joined = list(people.newly_joined())
    ids = {*known.values(), *(i for each in (*stored, *joined) for i in each)}
    records = loader.records(connection, user.id, ids)
    retired = {i for i in known.values() if i in records and records[i].status not in _HOLDING}
    linked = {frozenset((link.first_id, link.second_id)) for link in loader.links_of(connection, retired)}
    own_ids = {each.digest: each.digest for each in drafts}
    siblings = _neighbours(_index_of(job, drafts), job, drafts, words, own_ids, people)
    by_digest = {draft.digest: draft for draft in drafts}

    pairs = [(side_of(records[a]), side_of(records[b]), 0.0) for a, b in joined if records.keys() >= {a, b}]
    for draft, near, beside in zip(drafts, stored, siblings, strict=True):
        others = [(side_of(records[i]), cosine) for i, cosine in near.items() if i in records]
        others += [(side_of(by_digest[digest]), cosine) for digest, cosine in beside.items()]
        if (same := records.get(known.get(draft.digest, ""))) and not draft.retracts:
            # Its pairs were judged before. Only those that it now precedes read differently.
            others = [(o, c) for o, c in others if draft.said_at < o.order[0] < same.first_said_at]
            if same.id in retired and job.origin_of(draft) not in BY_A_MODEL:
                # It may become current again, and may never have met what is current or is said with it.
                unmet = {i: c for i, c in near.items() if i in records and records[i].status in _HOLDING}
                unmet |= {known[digest]: cosine for digest, cosine in beside.items() if digest in known}
                others += [
                    (side_of(records[i]), cosine)
                    for i, cosine in unmet.items()
                    if i in records and i != same.id and frozenset((same.id, i)) not in linked
                ]
        pairs += [(side_of(draft), other, cosine) for other, cosine in others]

    nominations: dict[frozenset[str], Nomination] = {}
    for one, other, cosine in pairs:
        if one.digest != other.digest and (pair := pair_of(one, other, cosine)):
            pair.introduction = people.joining(one.content, other.content)
            nominations.setdefault(frozenset((one.digest, other.digest)), pair)
    return list(nominations.values())


def neighbours_of(index: Index, record: Record) -> list[str]:
    """The memories to compare a stored one with, once a person has reworded or restored it."""
    if not index.row_of:
        return []
    wording = record.wording
    vector = wording.vector or index.vectors[index.row_of[record.id]].tobytes()
    (cosines,) = index.cosines([vector])
    rows = _nearest(index, wording, _words_of(wording.content), cosines, record.project, record.id)
    return [index.ids[row] for row in rows]


def _neighbours(
    index: Index,
    job: WorkItem,
    drafts: list[Draft],
    words: list[_Words],
    own_ids: Mapping[str, str],
    people: People,
) -> list[dict[str, float]]:
    """For each draft, its neighbours' ids and cosines."""
    if not index.row_of:
        return [{} for _ in drafts]
    found = []
    scans = index.cosines([each.vector or b"" for each in drafts])
    any_request = index.with_status(Status.REQUEST).any()
    for draft, own_words, cosines in zip(drafts, words, scans, strict=True):
        text, scope = draft.candidate.content, job.scope_of(draft)
        if draft.retracts:
            rows = _perhaps_retracted(index, text, cosines, scope)
        else:
            rows = _nearest(index, draft.candidate, own_words, cosines, scope, own_ids.get(draft.digest))
            rows += _requests_near(index, text, cosines, scope) if any_request else []
            rows += people.under_other_name(index, text, cosines, _in_reach(index, scope))
        found.append({index.ids[row]: float(cosines[row]) for row in rows})
    return found


def _in_reach(index: Index, scope: str | None, *, requests: bool = False) -> Mask:
    are_requests = index.with_status(Status.REQUEST)
    return index.in_reach(scope) & (are_requests if requests else ~are_requests)


def _perhaps_retracted(index: Index, claim: str, cosines: Scores, scope: str | None) -> list[int]:
    """Its words can settle any number of memories, and a judge is asked about the nearest few."""
    pool, words = _in_reach(index, scope), key_words(claim)
    holding_all = pool & (index.keyword_counts(words) == max(len(words), 1))
    return best_rows(cosines, holding_all, _MOST_RETRACTED) + best_rows(cosines, pool, _BY_VECTOR)


def _requests_near(index: Index, text: str, cosines: Scores, scope: str | None) -> list[int]:
    """A request to forget may be imported before what it means."""
    if not (pool := _in_reach(index, scope, requests=True)).any():
        return []
    shared = index.keyword_counts(key_words(text))
    return best_rows(shared, pool & (shared > 0), _REQUESTS_BY_KEYWORD) + best_rows(cosines, pool, 1)


def _nearest(
    index: Index,
    candidate: Candidate | Wording,
    words: _Words,
    cosines: Scores,
    scope: str | None,
    own_id: str | None,
) -> list[int]:
    pool = _in_reach(index, scope) & index.about_person(candidate.person)
    if own_id in index.row_of:
        pool[index.row_of[own_id]] = False
    shares = index.keyword_scores(words.telling, pool)
    # Old values and other projects can crowd out the current one, which is the one that has to be compared.
    current = index.with_status(Status.ACTIVE) & index.in_scope(scope)
    close = pool & (cosines >= _LEAST_COSINE)
    rows = best_rows(cosines, close, _BY_VECTOR) + best_rows(cosines, close & current, 1)
    rows += best_rows(shares, shares >= _LEAST_KEYWORD_SHARE, _BY_KEYWORD)
    # A new home or tool can share no word with the old one, and be far from it in meaning.
    if words.akin:
        rows += best_rows(cosines, pool & current & (index.keyword_counts(words.akin) > 0), _BY_SUBJECT)
    if candidate.subject:
        about = pool & index.about_subject(candidate.subject)
        rows += best_rows(cosines, about, _BY_SUBJECT) + best_rows(cosines, about & current, _BY_SUBJECT)
    own = [index.row_of[own_id]] if own_id in index.row_of else []
    return [row for row in dict.fromkeys(rows + [index.latest(row) for row in rows + own]) if pool[row]]


def _words_of(text: str) -> _Words:
    return _Words(telling_keywords(text), set(filter(None, map(_main_keyword, kindred(text)))))


@cache
def _main_keyword(entry: str) -> str | None:
    """Of one of the lexicon's entries, so no user's text is cached."""
    return max(telling_keywords(entry), key=len, default=None)


def _index_of(job: WorkItem, drafts: list[Draft]) -> Index:
    index = Index()
    if len(drafts) > 1:
        index.put(
            [
                IndexRow(
                    id=draft.digest,
                    project=job.scope_of(draft),
                    type=draft.candidate.type,
                    status=Status.REQUEST if draft.retracts else Status.ACTIVE,
                    first_said=draft.said_at,
                    last_said=draft.said_at,
                    person=draft.candidate.person,
                    subject=draft.candidate.subject,
                    terms=packed_terms(draft.candidate.content, ()),
                    vector=draft.vector or b"",
                )
                for draft in drafts
            ]
        )
    return index
