"""Turning an event's drafts and verdicts into changes to records."""

from memline.domain.memory import Origin, Status
from memline.domain.records import LinkKind, Record, Saying, Wording, new_id
from memline.domain.verdicts import Relation, Verdict
from memline.domain.work import Draft, WorkItem
from memline.store.erasure.tombstones import Tombstones
from memline.store.memories import loader
from memline.store.memories.editor import Editor
from memline.store.queue import arrivals
from memline.text.words import normalise_tags

_MERGING = (Relation.REPEATS, Relation.REFINES)
_MOST_TAGS = 16

Judged = tuple[str, str, Verdict]


class Filing:
    def __init__(self, editor: Editor, job: WorkItem) -> None:
        self._editor = editor
        self._job = job
        # The more general wording comes first in a refinement.
        self._judged: list[Judged] = [
            (each.later, each.earlier, verdict)
            if verdict.specific == "earlier"
            else (each.earlier, each.later, verdict)
            for each in job.work.nominations
            if (verdict := each.verdict) and (verdict.relation is not Relation.COEXISTS or verdict.unsure)
        ]
        self._memory_ids: dict[str, str] = {}
        self._filed: list[Draft] = []
        self.met_forgotten = False

    @property
    def records(self) -> list[Record]:
        """The memories that the drafts ended in."""
        return self._editor.open(self._memory_ids[draft.digest] for draft in self._filed)

    def run(self) -> None:
        editor, work, outcome = self._editor, self._job.work, self._job.outcome
        digests = {draft.digest for draft in work.drafts} | {
            side for each in self._judged for side in each[:2]
        }
        self._memory_ids = loader.ids_by_digest(editor.connection, digests)
        editor.open(self._memory_ids.values())
        tombstones = Tombstones(editor.connection, editor.user.id, digests | self._fingerprints())
        tombstones.inherit(editor.user, self._job.project, work.drafts)
        earlier = (
            editor.open(loader.ids_citing(editor.connection, self._fingerprints())) if work.again else []
        )
        outdated = {
            key for record in earlier if not record.curated for key in self._citations(record, tombstones)
        }
        if earlier:
            self._keep_first_arrivals(earlier)

        for draft in work.drafts:
            if self._forgotten(draft, tombstones):
                self.met_forgotten = True
                outcome.dropped += 1
            elif not any(record.curated and self._covers(record, draft) for record in earlier):
                outdated.discard(self._file(draft))
        self.met_forgotten |= any(fingerprint in tombstones for fingerprint in self._fingerprints())
        self._link()
        self._merge()
        for record in editor.open(record.id for record in earlier):
            editor.erase(record, [s for s in record.sayings.values() if s.id in outdated], overrule=False)

        added = sum(map(editor.is_new, self.records))
        outcome.added += added
        outcome.merged += len(self._filed) - added

    def _keep_first_arrivals(self, earlier: list[Record]) -> None:
        """A message from the future is dated by its arrival, which reading it again must not renew."""
        arrived = arrivals.of_event(self._editor.connection, self._job.id)
        first = {saying.fingerprint: saying.said_at for each in earlier for saying in each.sayings.values()}
        for draft in self._job.work.drafts:
            if not arrivals.is_ahead(arrived, draft.said_at):
                draft.said_at = first.get(draft.message.fingerprint, draft.said_at)

    def _fingerprints(self) -> set[str]:
        work = self._job.work
        return {
            key.fingerprint for key in (*work.messages.values(), *(draft.message for draft in work.drafts))
        }

    def _citations(self, record: Record, tombstones: Tombstones) -> list[str]:
        """Not those that share words with a forgotten quote, which no new reading could make again."""
        fingerprints = self._fingerprints()
        return [
            saying.id
            for saying in record.sayings.values()
            if saying.fingerprint in fingerprints
            and not tombstones.cover_quote(saying.fingerprint, saying.start, saying.end)
        ]

    def _covers(self, record: Record, draft: Draft) -> bool:
        return any(
            saying.fingerprint == draft.message.fingerprint
            and saying.start < draft.end
            and draft.start < saying.end
            for saying in record.sayings.values()
        )

    def _forgotten(self, draft: Draft, tombstones: Tombstones) -> bool:
        job = self._job
        if job.origin is Origin.CONVERSATION and tombstones.cover_quote(
            draft.message.fingerprint, draft.start, draft.end
        ):
            return True
        same = [draft.digest, *(other for other, _ in self._equivalents(draft.digest))]
        gone = [digest for digest in same if digest not in self._memory_ids]
        if job.origin is Origin.MODEL:
            return any(digest in tombstones for digest in gone)
        # A person who types it again means it, whatever date they give.
        said_at = draft.said_at if job.origin is Origin.CONVERSATION else None
        now = self._editor.now
        return any(tombstones.cover_wording(each, event_id=job.id, said_at=said_at, now=now) for each in gone)

    def _equivalents(self, digest: str) -> list[tuple[str, bool]]:
        """The wordings that it would merge with, and whether each says all that it says."""
        return [
            (second if digest == first else first, verdict.relation is Relation.REPEATS or digest == first)
            for first, second, verdict in self._judged
            if verdict.relation in _MERGING and digest in (first, second)
        ]

    def _find(self, digest: str) -> tuple[Record, Wording] | None:
        records = self._editor.open([self._memory_ids[digest]] if digest in self._memory_ids else [])
        return next(((r, w) for r in records for w in r.wordings.values() if w.digest == digest), None)

    def _file(self, draft: Draft) -> str | None:
        """Add the draft as a saying, of a new memory or of one with its wording. Returns the saying's id."""
        editor, job, candidate = self._editor, self._job, draft.candidate
        found = self._find(draft.digest)
        if job.origin is Origin.MODEL:
            covering = [other for other, says_all in self._equivalents(draft.digest) if says_all]
            scopes = (None, job.project)
            known = [found, *map(self._find, covering)]
            if record := next((each[0] for each in known if each and each[0].project in scopes), None):
                job.memory_id = record.id
                return None
        if not found and job.origin in (Origin.REMEMBER, Origin.MODEL):
            # The same call sent again, after its memory was edited, must not undo the edit.
            for record in editor.open(loader.ids_citing(editor.connection, {draft.message.fingerprint})):
                job.memory_id = record.id
                return None
        if found:
            record, wording = found
            wording.tags = normalise_tags([*wording.tags, *candidate.tags])[:_MOST_TAGS]
            wording.reason = wording.reason or candidate.reason
        else:
            record = Record(id=new_id(), project=job.scope_of(draft), stored_at=editor.now)
            wording = record.wordings[record.id] = _wording_of(draft, record.id)
            self._memory_ids[draft.digest] = record.id
            editor.add(record)
        saying_id = editor.user.digest(draft.message.fingerprint, draft.start, draft.digest)
        saying = _saying_of(draft, job, saying_id, wording.id)
        if saying.id not in record.sayings:
            editor.note(record, "repeated" if found else "added", wording=None if found else wording)
            self._filed.append(draft)
        record.sayings[saying.id] = saying
        job.memory_id = record.id
        return saying.id

    def _link(self) -> None:
        for first, second, verdict in self._judged:
            one, other = self._find(first), self._find(second)
            if one and other and one[0] is not other[0] and verdict.relation not in _MERGING:
                kind = LinkKind.REPLACES if verdict.relation is Relation.REPLACES else LinkKind.UNSURE
                self._editor.link(one[0], other[0], kind, verdict.reason)

    def _merge(self) -> None:
        def urgency(judged: Judged) -> tuple[bool, bool]:
            retired = any(
                each and each[0].status is not Status.ACTIVE for each in map(self._find, judged[:2])
            )
            return (judged[2].relation is Relation.REFINES, retired)

        for first, second, verdict in sorted(self._judged, key=urgency):
            one, other = self._find(first), self._find(second)
            if one and other and verdict.relation in _MERGING and self._may_merge(one[0], other[0]):
                self._merge_pair(one, other, verdict)

    def _may_merge(self, one: Record, other: Record) -> bool:
        link = self._editor.link_between(one, other)
        return (
            one is not other
            and one.project == other.project
            and not (link and link.kind is not LinkKind.UNSURE)
        )

    def _merge_pair(
        self, one: tuple[Record, Wording], other: tuple[Record, Wording], verdict: Verdict
    ) -> None:
        refines = verdict.relation is Relation.REFINES
        if not refines and other[1].general:
            one, other = other, one
        # A general wording joins one memory only, or it would fuse two different specific ones.
        if one[1].general and (refines or other[1].general):
            return
        # An edit's words are always the ones shown, so they would hide a statement that says more.
        if refines and any(saying.origin is Origin.EDIT for saying in one[0].sayings.values()):
            return
        if self._job.origin is Origin.MODEL:
            self._withdraw_models_repeat(one[0], other[0], refines)
            return
        lesser = one[0] if refines else other[0] if one[1].general else None
        for wording in lesser.wordings.values() if lesser else ():
            wording.general = True
        kept, merged = sorted(
            (one[0], other[0]), key=lambda r: (self._editor.is_new(r), r.stored_at, r.first_said_at)
        )
        self._editor.merge(kept, merged, verdict.reason)

    def _withdraw_models_repeat(self, one: Record, other: Record, refines: bool) -> None:
        """It was added before its neighbour could be seen, and merging it would reinforce the neighbour."""
        for own, known in [(one, other)] if refines else [(one, other), (other, one)]:
            if own.id == self._job.memory_id and len(own.sayings) == 1:
                self._editor.erase(own, list(own.sayings.values()), overrule=False)
                self._job.memory_id = known.id
                return


def _wording_of(draft: Draft, wording_id: str) -> Wording:
    candidate = draft.candidate
    return Wording(
        id=wording_id,
        digest=draft.digest,
        content=candidate.content,
        tags=list(candidate.tags),
        reason=candidate.reason,
        subject=candidate.subject,
        person=candidate.person,
        cues=candidate.cues,
        vector=draft.vector,
    )


def _saying_of(draft: Draft, job: WorkItem, saying_id: str, wording_id: str) -> Saying:
    candidate = draft.candidate
    return Saying(
        id=saying_id,
        wording_id=wording_id,
        origin=job.origin,
        type=candidate.type,
        confidence=candidate.confidence,
        said_at=draft.said_at,
        quote=candidate.quote,
        position=candidate.position,
        start=draft.start,
        end=draft.end,
        fingerprint=draft.message.fingerprint,
        conversation_id=job.conversation_id,
        message_id=draft.message.message_id,
        project=job.project,
    )
