"""Requests to forget, taken out of a passage before an extractor can mistake them for statements."""

from dataclasses import replace

from memline.domain.extraction import Candidate, Passage
from memline.domain.memory import MemoryType
from memline.text.request_patterns import CUE
from memline.text.retractions import is_personal, requests_in
from memline.text.words import blank


def take_requests(passage: Passage) -> tuple[Passage, list[Candidate]]:
    """The passage with its requests blanked, and a candidate for each claim that they take back."""
    turns, claims = [], []
    before = {(turn.position, turn.role, turn.name): turn.text for turn in passage.turns}
    for turn in passage.turns:
        if turn.role != "user" or not CUE.search(turn.typed):
            turns.append(turn)
            continue
        reply = before.get((turn.position - 1, "assistant", None), "")
        earlier = before.get((turn.position - 1 - bool(reply), "user", turn.name), "")
        requests = requests_in(blank(turn.typed, turn.imagined), reply=reply, earlier=earlier)
        text = blank(turn.text, [each[:2] for each in requests])
        # A copy would have to find its pastes again.
        turns.append(replace(turn, text=text) if requests else turn)
        claims += [
            Candidate(
                type=MemoryType.FACT,
                content=claim,
                confidence=1,
                position=turn.position,
                quote=turn.text[request.start : request.end].strip(),
                person=turn.name,
                user_wide=is_personal(claim),
            )
            for request in requests
            for claim in request.claims
            if turn.new
        ]
    return replace(passage, turns=tuple(turns)), claims
