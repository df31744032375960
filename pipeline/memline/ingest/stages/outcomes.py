"""Carrying out an event's verdicts, and finding the pairs that they leave open."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from memline.domain.memory import Status
from memline.domain.records import LinkKind, Record
from memline.domain.timeline import connected
from memline.domain.verdicts import Relation, Verdict
from memline.domain.work import Nomination, WorkItem
from memline.ingest.stages.catalogue import Catalogue
from memline.ingest.stages.pairs import pair_of_records
from memline.store.memories.editor import Editor

_MOST_RIVALS = 100
_MOST_OPEN_PAIRS = 24


class Judged(NamedTuple):
    """In a refinement, `first` is the general wording."""

    first: str
    second: str
    verdict: Verdict

    @property
    def agrees(self) -> bool:
        return self.verdict.relation in (Relation.REPEATS, Relation.REFINES)


def judged_pairs(job: WorkItem) -> list[Judged]:
    """The verdicts that change anything."""
    return [
        Judged(each.later, each.earlier, verdict)
        if verdict.specific == "earlier"
        else Judged(each.earlier, each.later, verdict)
        for each in job.work.nominations
        if (verdict := each.verdict) and (verdict.relation is not Relation.COEXISTS or verdict.unsure)
    ]


class Outcomes:
    def __init__(self, editor: Editor, job: WorkItem, catalogue: Catalogue) -> None:
        self._editor = editor
        self._job = job
        self._catalogue = catalogue
        self._linked = [(general.id, specific.id) for general, specific in catalogue.separated]

    def carry_out(self, judged: list[Judged]) -> None:
        """Rivals are linked first, so that no repeat fuses them, and refinements once the repeats are one."""

        def turn(each: Judged) -> tuple[bool, bool, bool]:
            found = filter(None, map(self._catalogue.record, each[:2]))
            retired = any(record.status not in (Status.ACTIVE, Status.REFINED) for record in found)
            return (each.agrees, each.verdict.relation is Relation.REFINES, retired)

        for first, second, verdict in sorted(judged, key=turn):
            one, other = self._catalogue.find(first), self._catalogue.find(second)
            if one and other and one[0] is not other[0]:
                self._carry_out(one[0], other[0], verdict)

    def open_pairs(self, said: list[Record]) -> list[Nomination]:
        """Pairs that no judge has seen, and on which it now depends what is current, or what was."""
        editor = self._editor
        linked = [ends for ids in self._linked if len(ends := editor.open(ids)) == len(ids)]
        editor.read_ahead([*said, *(end for ends in linked for end in ends)])
        pairs = [pair for one, other in linked for pair in self._across_refinements(one, other)]
        for record in dict.fromkeys(said or [end for ends in linked for end in ends]):
            pairs += self._neighbours_in_time(record)
        compared = {frozenset((each.earlier, each.later)) for each in self._job.work.nominations}
        found = {
            key: pair
            for one, other in pairs
            if not editor.link_between(one, other) and (pair := pair_of_records(one, other))
            if (key := frozenset((pair.earlier, pair.later))) not in compared
        }
        return list(found.values())[:_MOST_OPEN_PAIRS]

    def _carry_out(self, one: Record, other: Record, verdict: Verdict) -> None:
        relation = verdict.relation
        if one.is_request or other.is_request:
            # The memory has to say all that was taken back.
            if relation is Relation.REPEATS or (relation is Relation.REFINES and one.is_request):
                self._editor.link(one, other, LinkKind.RETRACTS, None)
        elif relation is Relation.COEXISTS:
            self._editor.link(one, other, LinkKind.UNSURE, verdict.reason)
        elif relation is Relation.REPLACES:
            self._link(one, other, LinkKind.REPLACES, verdict.reason)
        elif one.project == other.project and self._are_free(one, other):
            if self._withdraw_echo(one, other):
                return
            if relation is Relation.REFINES:
                self._link(one, other, LinkKind.REFINES, verdict.reason)
            elif not self._withdraw_echo(other, one):
                is_new = self._editor.is_new
                kept, merged = sorted((one, other), key=lambda r: (is_new(r), r.stored_at, r.first_said_at))
                self._editor.merge(kept, merged, verdict.reason)

    def _link(self, one: Record, other: Record, kind: LinkKind, reason: str) -> None:
        before = self._editor.link_between(one, other)
        self._editor.link(one, other, kind, reason)
        if self._editor.link_between(one, other) != before:
            self._linked.append((one.id, other.id))

    def _are_free(self, one: Record, other: Record) -> bool:
        link = self._editor.link_between(one, other)
        return link is None or link.kind is LinkKind.UNSURE

    def _withdraw_echo(self, own: Record, known: Record) -> bool:
        """A model's repeat may be added before its neighbour can be seen. It must not reinforce that."""
        just_added = own.id == self._job.memory_id or self._editor.is_new(own)
        if own.is_users or len(own.sayings) > 1 or not just_added:
            return False
        self._editor.erase(own, list(own.sayings.values()), overrule=False)
        self._job.memory_id = known.id
        return True

    def _across_refinements(self, one: Record, other: Record) -> Iterator[tuple[Record, Record]]:
        """What ends `I live in Graz` may or may not end `I live in Austria`, so the judge is asked."""
        editor = self._editor
        for end in (one, other):
            family = connected([end], editor.links, LinkKind.REFINES)
            for rival in editor.rivals(end):
                yield from ((member, rival) for member in family[1:] if member is not rival)

    def _neighbours_in_time(self, record: Record) -> Iterator[tuple[Record, Record]]:
        """Two old values that both lost to today's may never have met, and would both hold in their day."""
        editor = self._editor
        rivals = [each for each in editor.rivals(record) if each.project == record.project]
        said_at = min((draft.said_at for draft in self._job.work.drafts), default=record.first_said_at)
        stored = [each for each in (record, *rivals) if not editor.is_new(each)]
        follows_the_current = any(each.status is Status.ACTIVE for each in stored) and all(
            each.last_said_at <= said_at for each in rivals if each in stored
        )
        if not rivals or (follows_the_current and len(stored) >= len(rivals)):
            return
        editor.read_ahead(rivals[:_MOST_RIVALS])
        sayings = [
            (saying.moment, each)
            for each in connected([record], editor.links, LinkKind.REPLACES, most=_MOST_RIVALS)
            if each.project == record.project
            for saying in (each.counted if each is record else editor.timeline.weighty(each, against=record))
        ]
        in_order = [each for _, each in sorted(sayings, key=lambda said: said[0])]
        yield from (pair for pair in pairwise(in_order) if pair.count(record) == 1)
