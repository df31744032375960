"""The short record that a conversation leaves for the next one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Protocol

from memline.text import gist
from memline.text.words import word_count

ASKED_LENGTH = 160
OUTCOME_LENGTH = 280
ITEM_LENGTH = 140
MOST_OPEN = 4

_COMMITS_NAMED = 5
_FILES_NAMED = 6
# An answer with fewer words only reports that something was carried out.
_SUBSTANTIAL_WORDS = 6
# Messages without a time get one as they arrive, which the ledger and history each read for themselves.
_SAME_MOMENT = timedelta(seconds=1)


@dataclass(frozen=True, slots=True, kw_only=True)
class Handoff:
    """What was asked, how it ended and what is still open. The rest is for work on code."""

    asked: str = ""
    asked_last: str = ""
    """Set if the conversation went on to another request, which is then what `outcome` answers."""
    outcome: str = ""
    open: list[str] = field(default_factory=list)
    branch: str | None = None
    commits: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)

    def labelled(self) -> list[tuple[str, str]]:
        """Its parts for a person or a model to read, without those that are empty."""
        more = f" and {len(self.files) - _FILES_NAMED} more" if self.files[_FILES_NAMED:] else ""
        parts = [
            *(("Asked", self.asked), ("Asked last", self.asked_last), ("Outcome", self.outcome)),
            *(("Open", each) for each in self.open),
            ("Branch", self.branch),
            *(("Commit", each) for each in self.commits[-_COMMITS_NAMED:]),
            ("Files", ", ".join(self.files[:_FILES_NAMED]) + more),
        ]
        return [(label, text) for label, text in parts if text]

    @property
    def texts(self) -> list[str]:
        return list(
            filter(
                None,
                (
                    self.asked,
                    self.asked_last,
                    self.outcome,
                    *self.open,
                    self.branch,
                    *self.commits,
                    *self.files,
                ),
            )
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class Account:
    """A language model's telling of some stretch of a conversation."""

    asked: str
    outcome: str
    open: tuple[str, ...]
    start: tuple[datetime, int]
    end: tuple[datetime, int]
    """The time and position of the last message that it covers."""

    @property
    def texts(self) -> list[str]:
        return [self.asked, self.outcome, *self.open]

    def joined(self, other: "Account") -> "Account":
        """Stretches are read in any order. The first says what was asked, and the last how it ended."""
        first = other if other.asked and (other.start <= self.start or not self.asked) else self
        return replace(other if other.end >= self.end else self, asked=first.asked, start=first.start)


class Said(Protocol):
    @property
    def role(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def said_at(self) -> datetime: ...


def handoff_of(
    messages: Sequence[Said], title: str | None, done: Handoff, account: Account | None
) -> Handoff:
    """`done` is what the transcript's tool calls show, with the unfinished to-do items as `open`."""
    requests = (gist.request_in(each.text, ASKED_LENGTH) for each in messages if each.role == "user")
    first = next(filter(None, requests), "")
    asked = (account and account.asked) or title or first
    if account and account.outcome and account.end[0] + _SAME_MOMENT >= messages[-1].said_at:
        return replace(done, asked=asked, outcome=account.outcome, open=list(account.open))
    left = list(dict.fromkeys([*_left_by(messages, first), *done.open]))[:MOST_OPEN]
    last, outcome = _ending(messages, left)
    return replace(done, asked=asked, asked_last="" if last == first else last, outcome=outcome, open=left)


def _ending(messages: Sequence[Said], left: list[str]) -> tuple[str, str]:
    """The last real request and its answer, since "commit" is answered with little more than a hash."""
    fallback = ""
    for message, reply in _exchanges_backwards(messages):
        request = gist.request_in(message, ASKED_LENGTH)
        text = gist.answer_in(reply, OUTCOME_LENGTH, without=left)
        if request and word_count(text) >= _SUBSTANTIAL_WORDS and not gist.is_status(text):
            return request, text
        fallback = fallback or text
    return "", fallback


def _exchanges_backwards(messages: Sequence[Said]) -> Iterator[tuple[str, str]]:
    """Each of the user's messages with its closing reply, unless there was only narration."""
    reply = ""
    for message in reversed(messages):
        if message.role == "user":
            yield message.text, reply
            reply = ""
        elif not reply and not gist.is_narration(message.text):
            reply = message.text
    yield "", reply


def _left_by(messages: Sequence[Said], asked: str) -> list[str]:
    last = messages[-1]
    if last.role == "user":
        unanswered = gist.request_in(last.text, ITEM_LENGTH)
        return [unanswered] if unanswered and unanswered[:40] != asked[:40] else []
    return gist.left_open_in(last.text, ITEM_LENGTH)
