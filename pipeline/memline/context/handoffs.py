"""The lines that tell a new conversation where the last few left off."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, islice

from memline.context.lines import Line, Section
from memline.context.request import Request
from memline.domain.handoff import Handoff
from memline.domain.memory import Status
from memline.recall.retracted import Retracted
from memline.store import Connection
from memline.store.history import handoffs
from memline.store.history.handoffs import Left
from memline.text.clock import day_of, in_zone
from memline.text.gist import shortened
from memline.text.telling_words import telling_keywords

EARLIER = 3
# Conversations that left nothing are passed over, but only so far back.
_TRIED = 12
_COMMITS = 2
_FILES = 4
_BRIEF_LENGTH = 90
_HASH = re.compile(r"^[0-9a-f]{7,40} ")
_NOT_REVERSED = (Status.ACTIVE, Status.REFINED, Status.EXPIRED, Status.ARCHIVED)


def handoff_lines(connection: Connection, request: Request, earlier: int) -> list[Line]:
    """The latest in full and so many `earlier` ones in a line each, with the most important lines first."""
    found = list(islice(_worth_showing(connection, request), 1 + earlier))
    if not found:
        return []
    *_, at, last = found[0]
    title = day_of(in_zone(at, request.query.timezone))

    def lines(label: str, *texts: str | None) -> list[Line]:
        shared = Line(section=Section.HANDOFF, queue=label, title=title, label=label, text="")
        return [replace(shared, text=text) for text in texts if text]

    return [
        *lines("asked", last.asked),
        *lines("asked last", last.asked_last),
        *lines("outcome", last.outcome),
        *lines("open", *last.open),
        *lines("branch", last.branch),
        *lines("commit", *last.commits[-_COMMITS:]),
        *map(_brief, found[1:]),
        *lines("files", _named(last.files)),
    ]


def _named(paths: list[str]) -> str:
    names = list(dict.fromkeys(path.rpartition("/")[2] for path in paths))
    count = max(1, sum(length <= _BRIEF_LENGTH for length in accumulate(map(len, names[:_FILES]))))
    return ", ".join(names[:count]) + (f" +{len(names) - count}" if names[count:] else "")


def _brief(left: Left) -> Line:
    """A commit's subject says more than the first half of a long request."""
    handoff = left.handoff
    subjects = [handoff.asked, *(_HASH.sub("", each) for each in handoff.commits[:1])]
    whole = next((each for each in subjects if 0 < len(each) <= _BRIEF_LENGTH), None)
    text = whole or shortened(handoff.asked or handoff.outcome, _BRIEF_LENGTH)
    return Line(section=Section.EARLIER, queue="earlier", text=text, said_at=left.at)


def _worth_showing(connection: Connection, request: Request) -> Iterator[Left]:
    query, seen = request.query, {""}
    retracted = Retracted.load(connection, query.user)
    for left in handoffs.latest(connection, query.user, query.project, _TRIED):
        if left.conversation_id != request.conversation_id:
            remembered = handoffs.remembered(connection, query.user, left.conversation_id)
            handoff = _without_memories(retracted.shown_of(left.handoff, left.began, left.at), remembered)
            if (subject := handoff.asked or handoff.outcome) not in seen:
                seen.add(subject)
                yield left._replace(handoff=handoff)


def _without_memories(handoff: Handoff, remembered: list[tuple[str, str]]) -> Handoff:
    """Leave out what only repeats a memory, and anything that touches on one that has been reversed."""
    if not remembered:
        return handoff
    quotes = [(set(telling_keywords(quote)), status) for quote, status in remembered]
    said = {keyword for keywords, _ in quotes for keyword in keywords}
    undone = {keyword for keywords, status in quotes if status not in _NOT_REVERSED for keyword in keywords}

    def kept(text: str) -> str:
        keywords = set(telling_keywords(text))
        return "" if keywords <= said or keywords & undone else text

    return replace(
        handoff,
        asked=kept(handoff.asked),
        asked_last=kept(handoff.asked_last),
        outcome=kept(handoff.outcome),
        open=list(filter(kept, handoff.open)),
        commits=list(filter(kept, handoff.commits)),
    )
