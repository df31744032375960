"""Cutting a conversation into bounded passages around the messages that are new."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from memline.domain.clean_text import CleanConversation
from memline.domain.events import Conversation
from memline.domain.extraction import Passage, Turn
from memline.text import fiction
from memline.text.paste_marks import pasted_spans
from memline.text.redaction import redact
from memline.text.speakers import is_account_id
from memline.text.words import Span, blank, clip

MAX_PASSAGE_CHARACTERS = 24_000
MAX_NEW_TURNS = 40
_CONTEXT_TURNS = 3
_CONTEXT_CHARACTERS = 1200
_TITLE_CHARACTERS = 200


class Passages:
    """A conversation whose messages are cleaned only when they are needed."""

    def __init__(self, conversation: Conversation, default_time: datetime) -> None:
        self.conversation = conversation
        self._default_time = conversation.completed_at or default_time
        self.clean = CleanConversation(conversation.messages)

    def text(self, position: int) -> str:
        return self.clean.text(position)

    @cached_property
    def typed(self) -> list[int]:
        """The positions at which the user said something."""
        messages = self.conversation.messages
        return [n for n, message in enumerate(messages) if message.role == "user" and self.text(n)]

    @cached_property
    def _pretending(self) -> dict[int, int]:
        """A role-play can outlast any passage, so it is followed through the whole conversation."""
        found: dict[int, int] = {}
        turns_left: dict[str | None, int] = {}
        for position in self.typed:
            speaker, text = self.conversation.messages[position].name, self.text(position)
            found[position] = turns_left.get(speaker, 0)
            if found[position] or fiction.has_frame(text):
                _, turns_left[speaker] = fiction.follow(blank(text, pasted_spans(text)), found[position])
        return found

    @cached_property
    def _own_account(self) -> str | None:
        """The name of the only speaker, if it is just an id. That speaker is the user."""
        names = {each.name for each in self.conversation.messages if each.role == "user" and each.name}
        return names.pop() if len(names) == 1 and all(map(is_account_id, names)) else None

    def passages(self, new: Sequence[int], *, withheld: Mapping[int, Sequence[Span]]) -> Iterator[Passage]:
        """Each new message with a few turns before it.

        `withheld` turns are never context, and one that is read again has those spans blanked. The
        title may have been made from them.
        """
        given = None if withheld else self.conversation.title
        title = given and (clip(self.clean.title(given), _TITLE_CHARACTERS) or None)
        turns: dict[int, Turn] = {}
        for position in new:
            said = self._turn(position, new=True)
            if position in withheld:
                said = replace(said, text=blank(said.text, withheld[position]))
            # A forgotten "Yes, do that" leaves its meaning in the turn before it.
            added = [*(self._context(position, withheld) if said.text.strip() else ()), said]
            size = sum(len(turn.text) for turn in ({t.position: t for t in added} | turns).values())
            if turns and (
                size > MAX_PASSAGE_CHARACTERS or sum(t.new for t in turns.values()) >= MAX_NEW_TURNS
            ):
                yield Passage(tuple(turns[n] for n in sorted(turns)), title)
                turns = {}
            turns = {turn.position: turn for turn in added} | turns
        if turns:
            yield Passage(tuple(turns[n] for n in sorted(turns)), title)

    def _context(self, position: int, withheld: Collection[int]) -> Iterator[Turn]:
        # A reply can repeat what it answers, so one that follows a withheld turn is withheld too.
        found: list[int] = []
        for earlier in range(position - 1, -1, -1):
            role = self.conversation.messages[earlier].role
            if earlier in self.clean.off_the_record:
                break
            if earlier in withheld:
                found = [n for n in found if self.conversation.messages[n].role == "user"]
                break
            if role in ("user", "assistant") and len(found) < _CONTEXT_TURNS and self.text(earlier):
                found.append(earlier)
            if len(found) == _CONTEXT_TURNS and (role == "user" or not withheld):
                break
        return (self._turn(n, new=False) for n in found)

    def _turn(self, position: int, *, new: bool) -> Turn:
        message, text = self.conversation.messages[position], self.text(position)
        if new and message.scripted:
            # It still counts as read, so that reading it again clears what was once made of it.
            text = ""
        elif not new and len(text) > _CONTEXT_CHARACTERS:
            # A proposal or question usually closes a long reply.
            text = f"{text[: _CONTEXT_CHARACTERS // 4]} … {text[-_CONTEXT_CHARACTERS * 3 // 4 :]}"
        return Turn(
            position=position,
            role="user" if message.role == "user" else "assistant",
            text=text,
            at=message.at or self._default_time,
            name=redact(message.name) if message.name and message.name != self._own_account else None,
            new=new,
            pretending=self._pretending.get(position, 0),
        )
