"""What has been said in a chat. It holds people's and Claude's words, and never any memory."""

import secrets
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from memline.events import Conversation, Message, check_id
from memline.redaction import redact
from memline.text import word_count

# A message shorter than this, such as "and why?", leans on the one before it.
_SELF_CONTAINED_WORDS = 4


class Transcript:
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

    def as_request(self) -> list[dict[str, Any]]:
        return [
            {"role": each.role, "content": each.content}
            for each in self.messages
            if each.role in ("user", "assistant") and each.content.strip()
        ]

    def as_event(self) -> Conversation:
        return Conversation(
            messages=list(self.messages),
            conversation_id=self.conversation_id,
            user=self.user,
            project=self.project,
        )
