"""Taking forgotten text out of an event that is still on its way, and leaving the rest of it."""

from dataclasses import replace

from memline.domain.extraction import Passage, Turn
from memline.domain.verdicts import Relation
from memline.domain.work import Draft, Work
from memline.ingest.erasure.echo_finder import Unsaid
from memline.ingest.erasure.traces import Traces
from memline.text.words import blank

Quoted = tuple[str, int, int]
"""A message's fingerprint, and a span in it."""


def texts(work: Work) -> list[str]:
    """What a memory may yet be made of, and what is kept beside that."""
    turns = [turn.text for turn in work.passage.turns] if work.passage else []
    drafted = [text for draft in work.drafts for text in (draft.candidate.content, draft.candidate.quote)]
    return turns + drafted + _labels(work)


def _labels(work: Work) -> list[str]:
    title = [work.passage.title] if work.passage and work.passage.title else []
    return title + (work.account.texts if work.account else [])


def scrub(work: Work, conversation_id: str | None, traces: Traces) -> list[Quoted]:
    """Change `work` in place. Returns the further places at which the forgotten was found to be said."""
    found: list[Quoted] = []
    if traces.may_be_in(_labels(work)):
        work.account, work.passage = None, work.passage and replace(work.passage, title=None)
    if work.passage:
        work.passage = _passage(work.passage, work, conversation_id, traces, found)
    repeats = _judged_repeats(work, traces) if traces.paraphrases else set()
    lost = [each for each in work.drafts if each.digest in repeats or _says_it(each, traces)]
    found += [(draft.message.fingerprint, draft.start, draft.end) for draft in lost]
    gone = traces.digests | {draft.digest for draft in lost}
    work.drafts = [_draft(draft, traces) for draft in work.drafts if draft not in lost]
    work.nominations = [each for each in work.nominations if not {each.earlier, each.later} & gone]
    for nomination in work.nominations:
        if nomination.verdict and traces.echoed_in(nomination.verdict.reason):
            nomination.verdict = replace(nomination.verdict, reason="")
    if work.account and (found or any(map(traces.echoed_in, work.account.texts))):
        work.account = None
    return found


def words_at(work: Work, conversation_id: str | None, places: list[Quoted]) -> list[Unsaid]:
    """What the event had at the places that `scrub` found, so that history can lose it too."""
    quotes = {(d.message.fingerprint, d.start, d.end): (d.candidate.quote, d.said_at) for d in work.drafts}
    for turn in work.passage.turns if work.passage else ():
        own = [place for place in places if turn.new and place[0] == work.messages[turn.position].fingerprint]
        quotes |= {place: (turn.text[place[1] : place[2]], turn.at) for place in own}
    return [
        Unsaid(content=quote, quote=quote, said_at=at, conversation_id=conversation_id, fingerprint=place[0])
        for place, (quote, at) in quotes.items()
        if place in places
    ]


def _passage(
    passage: Passage, work: Work, conversation_id: str | None, traces: Traces, found: list[Quoted]
) -> Passage:
    turns: list[Turn] = []
    answering = False
    for turn in passage.turns:
        reworded = traces.reworded_in(turn.text)
        if turn.new:
            fingerprint = work.messages[turn.position].fingerprint
            spans = (
                traces.quoted_in(fingerprint, 0, len(turn.text)) + traces.sentences_in(turn.text) + reworded
            )
            found += [(fingerprint, *span) for span in spans]
            turns.append(replace(turn, text=blank(turn.text, spans)))
            answering = bool(spans)
            continue
        # A reply can repeat what it answers in any words, and the message it answers may be out of view.
        concerned = {(conversation_id, turn.position - back) for back in range(1 + (turn.role != "user"))}
        tainted = bool(concerned & traces.places or reworded) or traces.echoed_in(turn.text)
        answering = tainted or (answering and turn.role != "user")
        if not answering:
            turns.append(turn)
    untouched = tuple(turns) == passage.turns and not traces.echoed_in(passage.title)
    return replace(passage, turns=tuple(turns), title=passage.title if untouched else None)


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
        or any(map(traces.reworded_in, (draft.candidate.content, draft.candidate.quote)))
    )


def _draft(draft: Draft, traces: Traces) -> Draft:
    if not traces.paraphrases:
        return draft
    candidate = draft.candidate
    cleared = replace(
        candidate,
        cues=None if traces.echoed_in(candidate.cues) else candidate.cues,
        reason=None if traces.echoed_in(candidate.reason) else candidate.reason,
    )
    return draft.model_copy(update={"candidate": cleared})
