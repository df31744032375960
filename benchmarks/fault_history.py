"""A seeded history of people changing their minds, and the memories that it should leave."""

import copy
import random
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

from memline import Memline
from tests.support.chats import chat
from tests.support.fake_claude_answers import FakeTurn

_TOPICS = ["Our database is", "My editor is", "The cache lives in", "Our cloud region is", "We deploy with"]
# More values than dedupe nominates neighbours, so that old ones can crowd out the current one.
_VALUES = ["amber", "birch", "cedar", "dune", "ember", "fjord", "grove", "heath"]
_EVENTS_PER_ROUND = 5000

DOOMED = "No answer about this can be read."
"""What is said in the events that always fail."""


class Remembered(NamedTuple):
    user: str
    content: str
    current: bool
    sources: tuple[str | None, ...]
    """Conversations, newest first."""


Outcome = set[Remembered]


def extract(turns: Iterable[FakeTurn]) -> list[dict[str, Any]]:
    return [{"content": t.text, "position": t.position, "subject": _topic(t.text)} for t in turns]


class History:
    """Each event has one or two statements. Events are published in no order of time."""

    def __init__(self, events: int, users: int, seed: int, *, doomed: bool = False) -> None:
        chance = random.Random(seed)
        self.seed = seed
        self.users = [f"u{number}" for number in range(users)]
        self.events = [
            chat(
                *(
                    f"{chance.choice(_TOPICS)} {chance.choice(_VALUES)}."
                    for _ in range(chance.choice([1, 1, 2]))
                ),
                id=f"c{number}",
                # Counted back, since a conversation from the future would be dated by its arrival.
                at=1_700_000_000 - hour * 3600,
                user=chance.choice(self.users),
            )
            for number, hour in enumerate(chance.sample(range(2 * events), events))
        ]

        # One in a hundred fails during a round's faults. Then come stretches with none and with one in ten,
        # in turns, so that a machine whose speed drifts favours neither.
        size = min(events, _EVENTS_PER_ROUND)
        self.rounds = [range(start, min(start + size, events)) for start in range(0, events, size)]
        twentieths = {n: place * 20 // len(each) for each in self.rounds for place, n in enumerate(each)}
        self.calm = [number for number, part in twentieths.items() if part in (16, 18)]
        self.troubled = [number for number, part in twentieths.items() if part in (17, 19)]
        faulty = [number for number, part in twentieths.items() if part < 16]
        after = [*faulty[::100], *self.troubled[::10]] if doomed else []
        self.doomed = {number: chat(DOOMED, id=f"d{number}", user="doomed") for number in after}
        """Each by the number of the event that it comes before."""

    def first(self, events: int) -> Self:
        """As far as a run came."""
        part = copy.copy(self)
        part.events = self.events[:events]
        part.doomed = {number: event for number, event in self.doomed.items() if number < events}
        return part

    @property
    def expected(self) -> Outcome:
        """One memory for each statement, current if it is the last word on its topic."""
        sources: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        last_word = {}
        for event in sorted(self.events, key=lambda event: event["completed_at"]):
            for text in (message["content"] for message in event["messages"] if message["role"] == "user"):
                sources[event["user"], text].insert(0, event["conversation_id"])
                last_word[event["user"], _topic(text)] = text
        return {
            Remembered(user, text, last_word[user, _topic(text)] == text, tuple(conversations))
            for (user, text), conversations in sources.items()
        }

    def outcome_in(self, memline: Memline) -> Outcome:
        return {
            Remembered(user, m.content, m.status == "active", tuple(s.conversation_id for s in m.sources))
            for user in self.users
            for m in memline.memories(user=user, status=None)
        }

    def miskept_in(self, memline: Memline) -> int:
        """How many conversations history lacks, has twice or has with another number of messages."""
        sent = Counter((each["user"], each["conversation_id"], len(each["messages"])) for each in self.events)
        kept = Counter(
            (user, each.conversation_id, each.message_count)
            for user in self.users
            for each in memline.conversations(user=user)
        )
        return (sent - kept).total() + (kept - sent).total()


def _topic(statement: str) -> str:
    return statement.rpartition(" ")[0]
