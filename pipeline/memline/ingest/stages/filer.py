"""Filing an event's drafts as sayings, of new memories or of those that have their wording."""

from memline.domain.memory import MemoryType, Origin
from memline.domain.records import BY_A_MODEL, Record, Saying, Wording, new_id
from memline.domain.verdicts import Relation
from memline.domain.work import Draft, Nomination, WorkItem
from memline.ingest.stages.catalogue import Catalogue
from memline.ingest.stages.outcomes import Outcomes, judged_pairs
from memline.store.erasure.tombstones import Tombstones
from memline.store.memories import loader
from memline.store.memories.editor import Editor
from memline.store.queue import arrivals, versions
from memline.text.end_dates import lasts_until
from memline.text.words import normalise_tags

_MOST_TAGS = 16


class Filer:
    def __init__(self, editor: Editor, job: WorkItem) -> None:
        self._editor = editor
        self._job = job
        self._judged = judged_pairs(job)
        self._digests = {draft.digest for draft in job.work.drafts}
        self._digests |= {side for each in self._judged for side in each[:2]}
        self._catalogue = Catalogue(editor, self._digests)
        self._filed: list[Draft] = []
        self.met_forgotten = False

    @property
    def records(self) -> list[Record]:
        """The memories that the drafts ended in."""
        found = (self._catalogue.record(draft.digest) for draft in self._filed)
        return list(dict.fromkeys(record for record in found if record))

    def run(self) -> list[Nomination]:
        """Returns the pairs that still need a verdict."""
        editor, work, outcome = self._editor, self._job.work, self._job.outcome
        tombstones = Tombstones(editor.connection, editor.user.id, self._digests | self._fingerprints())
        tombstones.inherit(editor.user, self._job.project, work.drafts)
        replaced = {*work.edited, *(self._fingerprints() if work.again else ())}
        earlier = editor.open(loader.ids_citing(editor.connection, replaced))
        outdated = {
            key for each in earlier if not each.curated for key in self._citations(each, replaced, tombstones)
        }
        if earlier:
            self._keep_first_arrivals(earlier)

        edited_since = versions.outdated(editor.connection, editor.user.id, self._fingerprints())
        for draft in work.drafts:
            if draft.message.fingerprint in edited_since:
                outcome.dropped += 1
            elif self._forgotten(draft, tombstones):
                self.met_forgotten = True
                outcome.dropped += 1
            elif not any(record.curated and self._covers(record, draft) for record in earlier):
                outdated.discard(self._file(draft))
        self.met_forgotten |= any(fingerprint in tombstones for fingerprint in self._fingerprints())
        outcomes = Outcomes(editor, self._job, self._catalogue)
        outcomes.carry_out(self._judged)
        for record in editor.open(record.id for record in earlier):
            editor.erase(record, [s for s in record.sayings.values() if s.id in outdated], overrule=False)

        added = sum(map(editor.is_new, self.records))
        outcome.added += added
        outcome.merged += len(self._filed) - added
        return work.unjudged + outcomes.open_pairs(self.records)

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

    def _citations(self, record: Record, replaced: set[str], tombstones: Tombstones) -> list[str]:
        """Not those that share words with a forgotten quote, which no new reading could make again."""
        return [
            saying.id
            for saying in record.sayings.values()
            if saying.fingerprint in replaced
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
        gone = [digest for digest in same if digest not in self._catalogue]
        if job.origin_of(draft) in BY_A_MODEL:
            return any(digest in tombstones for digest in gone)
        # A person who types it again means it, whatever date they give.
        said_at = draft.said_at if job.origin is Origin.CONVERSATION else None
        now = self._editor.now
        return any(tombstones.cover_wording(each, event_id=job.id, said_at=said_at, now=now) for each in gone)

    def _equivalents(self, digest: str) -> list[tuple[str, bool]]:
        """The wordings that it repeats, refines or is refined by, and whether each says all that it says."""
        return [
            (each.second, True)
            if digest == each.first
            else (each.first, each.verdict.relation is Relation.REPEATS)
            for each in self._judged
            if each.agrees and digest in each[:2]
        ]

    def _already_known(self, draft: Draft) -> Record | None:
        covering = [other for other, says_all in self._equivalents(draft.digest) if says_all]
        known = filter(None, map(self._catalogue.record, (draft.digest, *covering)))
        scopes = (None, self._job.project)
        return next((each for each in known if each.project in scopes and not each.is_request), None)

    def _file(self, draft: Draft) -> str | None:
        """Returns the saying's id, if one was added."""
        editor, job, candidate = self._editor, self._job, draft.candidate
        found = self._catalogue.find(draft.digest)
        # A model that repeats a memory may only be echoing it.
        if job.origin_of(draft) in BY_A_MODEL and (record := self._already_known(draft)):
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
            self._catalogue.add(draft.digest, record)
        saying = self._saying_of(draft, wording.id)
        if saying.id not in record.sayings:
            editor.note(record, "repeated" if found else "added", wording=None if found else wording)
            self._filed += [] if draft.retracts else [draft]
        record.sayings[saying.id] = saying
        job.memory_id = record.id
        return saying.id

    def _saying_of(self, draft: Draft, wording_id: str) -> Saying:
        editor, job, candidate = self._editor, self._job, draft.candidate
        passing, life = candidate.type is MemoryType.TEMPORARY, editor.timeline.temporary_life
        return Saying(
            id=editor.user.digest(draft.message.fingerprint, draft.start, draft.digest),
            wording_id=wording_id,
            origin=job.origin_of(draft),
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
            lasts_until=lasts_until(candidate.content, draft.said_at, life) if passing else None,
        )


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
