"""Extract: from a passage to candidates that cite the user's own words, or the assistant's."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC

from memline.backends.protocols import Backend
from memline.domain.extraction import Candidate, Extraction, Passage, Turn
from memline.domain.handoff import Account
from memline.domain.memory import MAX_MEMORY_WORDS
from memline.domain.profile import INSTRUCTIONS_TAG
from memline.domain.work import Draft, Stage, WorkItem
from memline.ingest.stages.requests import take_requests
from memline.text.words import blank, normalise_tags, storable, word_count

MAX_MEMORIES_FROM_A_MESSAGE = 8
MAX_STANDING_INSTRUCTIONS = 100

_LOOKALIKES = str.maketrans("‘’“”，：；！？（）", "''\"\",:;!?()")


def extract(jobs: Sequence[WorkItem], backend: Backend) -> None:
    taken = [take_requests(job.work.passage) for job in jobs if job.work.passage]
    extractions = backend.extractor.extract([rest for rest, _ in taken])
    for job, extraction, parts in zip(jobs, extractions, taken, strict=True):
        _accept(job, extraction, backend.name, *parts)


def accept(job: WorkItem, extraction: Extraction, backend: str) -> None:
    """For an extraction that was made elsewhere, as in a Message Batch."""
    _accept(job, extraction, backend, *take_requests(job.work.passage or Passage(())))


def _accept(
    job: WorkItem, extraction: Extraction, backend: str, rest: Passage, claims: list[Candidate]
) -> None:
    """Keep the candidates that can be traced to a new message, and let go of the conversation."""
    work = job.work
    whole = work.passage or Passage(())
    # No quote is looked for in what was pasted.
    turns = [replace(turn, text=turn.typed) if turn.pasted else turn for turn in rest.sources]
    answers = _quotable_answers(job)
    for candidate in (*extraction.candidates, *claims):
        retracts = candidate in claims
        found = locate(candidate, whole.turns if retracts else answers if candidate.finding else turns)
        if found is None or not 0 < word_count(candidate.content) <= MAX_MEMORY_WORDS:
            job.outcome.dropped += 1
            continue
        turn, start, end = found
        if turn.standing:
            candidate = replace(candidate, tags=(*candidate.tags, INSTRUCTIONS_TAG), user_wide=True)
        candidate = replace(_tidy(candidate), position=turn.position, quote=turn.text[start:end])
        message, said_at = work.messages[turn.position], turn.at.astimezone(UTC)
        work.drafts.append(
            Draft(candidate=candidate, message=message, said_at=said_at, start=start, retracts=retracts)
        )
    standing = any(turn.standing for turn in whole.turns)
    _stem_floods(job, MAX_STANDING_INSTRUCTIONS if standing else MAX_MEMORIES_FROM_A_MESSAGE)
    if (told := extraction.handoff) and (unread := whole.unread):
        first, last = ((turn.at.astimezone(UTC), turn.position) for turn in (unread[0], unread[-1]))
        work.account = Account(
            asked=told.asked, outcome=told.outcome, open=tuple(told.open), start=first, end=last
        )
    work.passage = None
    job.backend = backend
    job.stage = (
        Stage.EMBED if work.drafts else Stage.WRITE if work.account or work.again or work.edited else None
    )


def _quotable_answers(job: WorkItem) -> list[Turn]:
    """A finding holds within a project, so outside one there are none. Nor is an echo quoted."""
    turns = job.work.passage.turns if job.work.passage and job.project else ()
    return [replace(turn, text=blank(turn.text, turn.echoes, "\0")) for turn in turns if turn.answer]


def _stem_floods(job: WorkItem, most: int) -> None:
    """Of what one message yields, keep the surest few. History holds the rest."""
    drafts = job.work.drafts
    counts: Counter[int] = Counter()
    for draft in sorted(drafts, key=lambda each: -each.candidate.confidence):
        counts[draft.candidate.position] += 1
        if counts[draft.candidate.position] > most:
            drafts.remove(draft)
            job.outcome.dropped += 1


def locate(candidate: Candidate, turns: Sequence[Turn]) -> tuple[Turn, int, int] | None:
    """A model may miscount turns, or change a quote's spacing, case or quotation marks."""
    if not (words := candidate.quote.translate(_LOOKALIKES).split()):
        return None
    for turn in sorted(turns, key=lambda turn: turn.position != candidate.position):
        if (start := turn.text.find(candidate.quote)) >= 0:
            return turn, start, start + len(candidate.quote)
        loosely = r"\s+".join(map(re.escape, words))
        if match := re.search(loosely, turn.text.translate(_LOOKALIKES), re.IGNORECASE):
            return turn, *match.span()
    return None


def _tidy(candidate: Candidate) -> Candidate:
    def line(text: str | None) -> str | None:
        return " ".join(storable(text or "").split()) or None

    return replace(
        candidate,
        content=line(candidate.content) or "",
        confidence=round(min(max(candidate.confidence, 0), 1), 3),
        tags=tuple(normalise_tags(candidate.tags)),
        subject=line(candidate.subject),
        person=line(candidate.person),
        reason=line(candidate.reason),
        cues=line(candidate.cues),
    )
