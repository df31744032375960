"""Taking forgotten text out of an event that is still on its way, and leaving the rest of it."""

from dataclasses import replace

from memline.backend import Passage, Relation, Turn
from memline.curation.traces import Traces
from memline.text import blank
from memline.work import Draft, Work

Quoted = tuple[str, int, int]
"""A message's fingerprint, and a span in it."""


def scrub(work: Work, conversation_id: str | None, traces: Traces) -> list[Quoted]:
    """Change `work` in place. Returns the further places at which the forgotten was found to be said."""
    found: list[Quoted] = []
    if work.passage:
        work.passage = _passage(work.passage, work, conversation_id, traces, found)
    repeats = _judged_repeats(work, traces) if traces.wherever_said else set()
    lost = [draft for draft in work.drafts if draft.digest in repeats or _says_it(draft, traces)]
    found += [(draft.message.fingerprint, draft.start, draft.end) for draft in lost]
    gone = traces.digests | {draft.digest for draft in lost}
    work.drafts = [_draft(draft, traces) for draft in work.drafts if draft not in lost]
    work.nominations = [each for each in work.nominations if not {each.earlier, each.later} & gone]
    for nomination in work.nominations:
        if nomination.verdict and traces.echoed_in(nomination.verdict.reason):
            nomination.verdict = replace(nomination.verdict, reason="")
    if work.anchor and (found or any(map(traces.echoed_in, (work.anchor.goal, *work.anchor.follow_ups)))):
        work.anchor = None
    return found


def _passage(
    passage: Passage, work: Work, conversation_id: str | None, traces: Traces, found: list[Quoted]
) -> Passage:
    turns: list[Turn] = []
    answering = False
    for turn in passage.turns:
        if turn.new:
            fingerprint = work.messages[turn.position].fingerprint
            spans = traces.quoted_in(fingerprint, 0, len(turn.text)) + traces.sentences_in(turn.text)
            found += [(fingerprint, *span) for span in spans]
            turns.append(replace(turn, text=blank(turn.text, spans)))
            answering = bool(spans)
            continue
        # A reply can repeat what it answers in any words, and the message it answers may be out of view.
        concerned = {(conversation_id, turn.position - back) for back in range(1 + (turn.role != "user"))}
        tainted = bool(concerned & traces.places) or traces.echoed_in(turn.text)
        answering = tainted or (answering and turn.role != "user")
        if not answering:
            turns.append(turn)
    untouched = tuple(turns) == passage.turns and not traces.echoed_in(passage.title)
    return Passage(tuple(turns), passage.title if untouched else None)


def _judged_repeats(work: Work, traces: Traces) -> set[str]:
    return {
        side
        for each in work.nominations
        if each.verdict and each.verdict.relation in (Relation.REPEATS, Relation.REFINES)
        if {each.earlier, each.later} & traces.digests
        for side in (each.earlier, each.later)
    }


def _says_it(draft: Draft, traces: Traces) -> bool:
    return (
        draft.digest in traces.digests
        or bool(traces.quoted_in(draft.message.fingerprint, draft.start, draft.end))
        or traces.stated_in(draft.candidate.content)
        or traces.stated_in(draft.candidate.quote)
    )


def _draft(draft: Draft, traces: Traces) -> Draft:
    if not traces.wherever_said:
        return draft
    candidate = draft.candidate
    cleared = replace(
        candidate,
        cues=None if traces.echoed_in(candidate.cues) else candidate.cues,
        reason=None if traces.echoed_in(candidate.reason) else candidate.reason,
    )
    return draft.model_copy(update={"candidate": cleared})
