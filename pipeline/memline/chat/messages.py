"""What has been said in a chat. It holds people's and Claude's words, and never any memory."""

import json
import math
import secrets
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import accumulate, dropwhile, takewhile
from typing import Any

from memline.domain.events import MAX_EVENT_BYTES, MAX_MESSAGES, Conversation, Message, check_id
from memline.text.redaction import redact
from memline.text.tokens import estimate_tokens
from memline.text.words import word_count

# A message shorter than this, such as "and why?", leans on the one before it.
_SELF_CONTAINED_WORDS = 4
# The rest of an event's allowance is for its ids and structure.
EVENT_TEXT_BYTES = MAX_EVENT_BYTES - 2**16


class ChatMessages:
    def __init__(
        self,
        user: str,
        project: str | None,
        conversation_id: str | None,
        history: Iterable[Message | Mapping[str, Any]],
    ) -> None:
        self.user = user
        self.project = project
        self.conversation_id = check_id(conversation_id or f"chat-{secrets.token_hex(8)}")
        earlier = list(history)
        checked = Conversation.parse({"messages": earlier}).messages if earlier else []
        self.messages = [each.model_copy(update={"content": redact(each.content)}) for each in checked]

    def add(self, role: str, text: str, at: datetime) -> None:
        self.messages.append(Message.model_validate({"role": role, "content": text, "at": at}))

    def question(self, text: str) -> str:
        """What memory is searched with, for a new message."""
        earlier = next((each.content for each in reversed(self.messages) if each.role == "user"), "")
        return text if word_count(text) >= _SELF_CONTAINED_WORDS else f"{text}\n{earlier}"

    def as_request(self, room: int, step: int) -> tuple[list[dict[str, Any]], int]:
        """The latest whole exchanges that fit in `room` tokens, and how many messages are left out.

        About `step` tokens are left out at a time, so that the start stays the same and can be cached.
        """
        said = [
            {"role": each.role, "content": each.content}
            for each in self.messages
            if each.role in ("user", "assistant") and each.content.strip()
        ]
        sizes = [estimate_tokens(f"{json.dumps(each, ensure_ascii=False)}, ") for each in said]
        excess = sum(sizes) - room
        start = bisect_left([0, *accumulate(sizes)], math.ceil(excess / step) * step)
        kept = list(dropwhile(lambda each: each["role"] != "user", said[start:])) if start else said
        return kept, len(said) - len(kept)

    def as_event(self) -> Conversation:
        """The whole chat or, past the limits of an event, its latest messages."""
        messages = self.messages
        sizes = (len(each.content.encode()) for each in reversed(messages))
        if start := len(messages) - min(_fitting(sizes, EVENT_TEXT_BYTES), MAX_MESSAGES):
            # A message with no id is known by its position, which must stay what it was.
            numbered = enumerate(messages[start:], start)
            messages = [each.model_copy(update={"id": each.id or str(n)}) for n, each in numbered]
        return Conversation(
            messages=list(messages),
            conversation_id=self.conversation_id,
            user=self.user,
            project=self.project,
        )


def _fitting(sizes: Iterable[int], room: int) -> int:
    """How many of the first sizes fit."""
    return sum(1 for _ in takewhile(lambda total: total <= room, accumulate(sizes)))
