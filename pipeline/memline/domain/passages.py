"""Cutting a conversation into bounded passages around the messages that are new."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from memline.domain.clean_text import CleanConversation
from memline.domain.events import INSTRUCTIONS_ID, Conversation
from memline.domain.extraction import Passage, Turn
from memline.text import fiction, injected, replies
from memline.text.paste_marks import pasted_spans
from memline.text.redaction import redact
from memline.text.shown import Shown
from memline.text.speakers import is_account_id
from memline.text.words import Span, blank, clip

MAX_PASSAGE_CHARACTERS = 24_000
MAX_NEW_TURNS = 40
_CONTEXT_TURNS = 3
_CONTEXT_CHARACTERS = 1200
_ANSWER_CHARACTERS = 3000
_PROPOSAL_CHARACTERS = 12_000
_TITLE_CHARACTERS = 200


class Passages:
    """A conversation whose messages are cleaned only when they are needed."""

    def __init__(self, conversation: Conversation, default_time: datetime) -> None:
        self.conversation = conversation
        self._default_time = conversation.completed_at or default_time
        self.clean = CleanConversation(conversation.messages)

    def text(self, position: int) -> str:
        return self.clean.text(position)

    def time_of(self, position: int) -> datetime:
        return self.conversation.messages[position].at or self._default_time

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

    @cached_property
    def answers(self) -> dict[int, int]:
        """The position of the assistant's closing reply to each message that a person typed."""
        found: dict[int, int] = {}
        question, typed = None, set(self.typed)
        for position, message in enumerate(self.conversation.messages):
            if message.role == "user" and message.content.strip():
                question = position if position in typed and not message.scripted else None
            elif message.role == "assistant" and question is not None and message.content.strip():
                found[question] = position
        return {
            question: answer for question, answer in found.items() if answer not in self.clean.off_the_record
        }

    def passages(
        self, new: Sequence[int], answered: Collection[int], *, withheld: Mapping[int, Sequence[Span]]
    ) -> Iterator[Passage]:
        """Each new message with a few turns before it, and the answer to each message in `answered`.

        `withheld` turns are never context, and one that is read again has those spans blanked. The
        title may have been made from them.
        """
        given = None if withheld else self.conversation.title
        title = given and (clip(self.clean.title(given), _TITLE_CHARACTERS) or None)
        turns: dict[int, Turn] = {}
        unread = set(new)
        for position in sorted({*new, *answered}):
            added = self._question(position, withheld) if position in unread else []
            if position in answered and withheld.keys().isdisjoint((position, self.answers[position])):
                added = [*(added or [self._turn(position, new=False)]), self._answer(self.answers[position])]
            size = sum(len(turn.text) for turn in _merged(turns, added).values())
            count = sum(turn.new for turn in turns.values())
            if count and (size > MAX_PASSAGE_CHARACTERS or count >= MAX_NEW_TURNS):
                yield self._passage(turns, title)
                turns = {}
            turns = _merged(turns, added)
        if turns:
            yield self._passage(turns, title)

    def _passage(self, turns: Mapping[int, Turn], title: str | None) -> Passage:
        marked = (
            replace(turn, echoes=self._shown.echoed_in(turn.text)) if turn.answer else turn
            for _, turn in sorted(turns.items())
        )
        return Passage(tuple(marked), title, self.conversation.project)

    @cached_property
    def _shown(self) -> Shown:
        activity = self.conversation.activity
        within = (block for each in self.conversation.messages for block in injected.blocks(each.content))
        return Shown([*within, *(activity.injected if activity else ())])

    def _question(self, position: int, withheld: Mapping[int, Sequence[Span]]) -> list[Turn]:
        said = self._turn(position, new=True)
        if position in withheld:
            said = replace(said, text=blank(said.text, withheld[position]))
        # A forgotten "Yes, do that" leaves its meaning in the turn before it.
        context = list(self._context(position, withheld)) if said.text.strip() else []
        if context and context[0].role == "assistant" and replies.accepts(said.text):
            proposal = _cut(self.clean.in_full(context[0].position), _PROPOSAL_CHARACTERS)
            context[0] = replace(context[0], text=proposal)
        return [*context, said]

    def _answer(self, position: int) -> Turn:
        text = _cut(self.clean.in_full(position), _ANSWER_CHARACTERS)
        return replace(self._turn(position, new=False), text=text, answer=True)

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
        elif not new:
            text = _cut(text, _CONTEXT_CHARACTERS)
        return Turn(
            position=position,
            role="user" if message.role == "user" else "assistant",
            text=text,
            at=self.time_of(position),
            name=redact(message.name) if message.name and message.name != self._own_account else None,
            new=new,
            pretending=self._pretending.get(position, 0),
            standing=self.conversation.conversation_id == INSTRUCTIONS_ID,
        )


def _merged(turns: Mapping[int, Turn], added: Sequence[Turn]) -> dict[int, Turn]:
    """A turn that is there twice keeps its first part in the passage, and its fuller text."""
    merged = dict(turns)
    for turn in added:
        first = merged.setdefault(turn.position, turn)
        if turn.role == "assistant":
            merged[turn.position] = replace(first, text=max(first.text, turn.text, key=len))
    return merged


def _cut(text: str, length: int) -> str:
    """A conclusion or question usually closes a long reply."""
    return text if len(text) <= length else f"{text[: length // 4]} … {text[-length * 3 // 4 :]}"
