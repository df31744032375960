"""One exchange: add memory, stream the reply, serve the search tool, fall back, and publish."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

from memline.backends.claude.stream import Block, BusyError, Streamer
from memline.chat.messages import ChatMessages
from memline.chat.outbox import Outbox
from memline.context import supply, token_calibration
from memline.context.budget import FULLEST_REQUEST
from memline.context.result import Context
from memline.domain.events import Message
from memline.domain.memory import Memory
from memline.errors import InvalidInputError, LimitError, UnavailableError
from memline.runtime.parts import Runtime
from memline.store.queue.progress import EventState
from memline.store.spend import StoreMeter
from memline.telemetry.metrics import REPLY_SECONDS
from memline.text.redaction import redact
from memline.text.tokens import estimate_tokens
from memline.text.words import storable

if TYPE_CHECKING:
    from anthropic import Anthropic


MAX_MESSAGE_CHARACTERS = 1_000_000
_SEARCH_ROUNDS = 4
_STEPS_IN_A_REQUEST = 8
# A shorter history is too short for the prompt cache, or saves next to nothing there.
_CACHED_HISTORY_TOKENS = 2048
_BREAKPOINT = {"cache_control": {"type": "ephemeral"}}
_SEARCH_TOOL = {
    "name": "search_memory",
    "description": (
        "Search what this user said in earlier conversations: facts, preferences and decisions. "
        "Use it when the answer may depend on something that the prompt does not already hold."
    ),
    "input_schema": {
        "type": "object",
        "properties": {"query": {"type": "string", "description": "A question, or a few keywords."}},
        "required": ["query"],
    },
}


@dataclass(frozen=True, slots=True, kw_only=True)
class ChatReply:
    text: str
    model: str
    stop_reason: str
    """The API's: `end_turn` for a whole reply, and else such as `max_tokens` or `refusal`."""
    context: Context
    """What was injected with the message."""
    cited: list[Memory]
    """In the marked style, the memories that the reply cites."""
    left_out: int = 0
    """How many of the chat's oldest messages were not sent, for lack of room."""


class Chat:
    """Made by `Memline.chat`, for one thread at a time."""

    def __init__(
        self,
        runtime: Runtime,
        transcript: ChatMessages,
        client: "Anthropic | None",
        system: str,
        context: Callable[..., Context],
        budget: int,
    ) -> None:
        self._runtime = runtime
        self._settings = settings = runtime.settings
        self._transcript = transcript
        self._system = system
        self._supply, self._budget = context, budget
        meter = StoreMeter(runtime.database, runtime.clock, settings.daily_spend_limit)
        self._streamer = Streamer(settings, meter, client)
        for model in (settings.chat_model, settings.chat_fallback_model):
            self._streamer.check_price(model)
        self._outbox = Outbox(runtime)
        self._step = max(settings.context_token_limit // _STEPS_IN_A_REQUEST, 1)
        self._calibration_checked = False
        self._closed = False

    @property
    def conversation_id(self) -> str:
        return self._transcript.conversation_id

    @property
    def messages(self) -> list[Message]:
        """The conversation so far, without any memory. It can be another chat's `history`."""
        return list(self._transcript.messages)

    def unfinished(self) -> list[EventState]:
        """The exchanges that are stored, but not yet remembered."""
        return self._outbox.unfinished()

    def send(
        self,
        text: str,
        *,
        on_text: Callable[[str], object] = lambda piece: None,
        on_fallback: Callable[[str], object] = lambda reason: None,
    ) -> ChatReply:
        """Get Claude's reply, passing each piece to `on_text` as it comes.

        After `on_fallback`, the reply starts again from its beginning. If this raises, the message is
        not part of the chat and can be sent again.
        """
        text = self._checked(text)
        said_at, began = self._runtime.clock(), time.monotonic()
        history, left_out = self._transcript.as_request(self._room_for_history(text), self._step)
        context = self._context(
            self._transcript.question(text),
            [*history, {"role": "user", "content": text}],
            resume=True,
            conversation_id=self.conversation_id,
        )
        sent, messages = _arranged(context, history, text)
        first_words_at: float | None = None

        def pass_on(piece: str) -> None:
            nonlocal first_words_at
            first_words_at = first_words_at or time.monotonic()
            on_text(piece)

        reply = self._reply_from_either(sent, messages, pass_on, on_fallback)
        self._transcript.add("user", text, said_at)
        self._transcript.add("assistant", redact(reply.text), self._runtime.clock())
        self._outbox.publish(self._transcript.as_event())
        if not self._calibration_checked:
            self._calibration_checked = True
            self._outbox.later(self._calibrate)
        # The wait for its first words, because how long the rest takes depends on its length.
        self._runtime.recorder.observe(REPLY_SECONDS, (first_words_at or time.monotonic()) - began)
        return replace(reply, context=context, left_out=left_out)

    def close(self, *, wait: bool = True) -> None:
        """Return once every exchange is on disk and, with `wait` and no broker, has been processed."""
        self._closed = True
        self._outbox.close(wait=wait)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _checked(self, text: str) -> str:
        if self._closed:
            raise InvalidInputError("this chat is closed; start another with its messages as `history`")
        if len(text) > MAX_MESSAGE_CHARACTERS:
            raise LimitError(f"a chat message is limited to {MAX_MESSAGE_CHARACTERS:,} characters")
        if not text.strip():
            raise InvalidInputError("the message is empty")
        return redact(storable(text))

    def _reply_from_either(
        self,
        context: Context,
        messages: list[Block],
        on_text: Callable[[str], object],
        on_fallback: Callable[[str], object],
    ) -> ChatReply:
        settings = self._settings
        first, last = settings.chat_model, settings.chat_fallback_model
        if first != last:
            try:
                return self._reply(first, context, messages, on_text, settings.chat_patience_seconds)
            except BusyError as error:
                on_fallback(f"{error}, so {last} answers")
        try:
            return self._reply(last, context, messages, on_text, settings.claude_timeout_seconds)
        except BusyError as error:
            raise UnavailableError(f"{error}; send the message again in a moment") from None

    def _reply(
        self,
        model: str,
        context: Context,
        messages: list[Block],
        on_text: Callable[[str], object],
        patience: float,
    ) -> ChatReply:
        pieces: list[str] = []

        def say(piece: str) -> None:
            pieces.append(piece)
            on_text(piece)

        shown = [context]
        for rounds_left in range(_SEARCH_ROUNDS, -1, -1):
            request = self._request(context, messages) | (
                {} if rounds_left else {"tool_choice": {"type": "none"}}
            )
            answer = self._streamer.ask(model, request, say, patience=patience)
            calls = [block for block in answer.blocks if block["type"] == "tool_use"]
            if answer.stop_reason != "tool_use" or not calls or not rounds_left:
                break
            if any(block["type"] == "text" for block in answer.blocks):
                say("\n\n")
            messages = [*messages, {"role": "assistant", "content": answer.blocks}]
            messages.append(
                {"role": "user", "content": [self._search(each, messages, shown) for each in calls]}
            )
        text = "".join(pieces)
        markers = {marker: memory_id for each in shown[::-1] for marker, memory_id in each.markers.items()}
        cited = supply.cited(self._runtime, self._transcript.user, text, replace(context, markers=markers))
        return ChatReply(text=text, model=model, stop_reason=answer.stop_reason, context=context, cited=cited)

    def _request(self, context: Context, messages: list[Block]) -> Block:
        """What never varies comes first, and ends in a cache breakpoint."""
        steady, varying = (self._system, context.static), context.system.removeprefix(context.static)
        system: list[Block] = [{"type": "text", "text": text} for text in steady if text.strip()]
        if system:
            system[-1] |= _BREAKPOINT
        if varying:
            system.append({"type": "text", "text": varying})
        request = {
            "max_tokens": self._settings.chat_max_tokens,
            "tools": [_SEARCH_TOOL],
            "messages": messages,
        }
        return request | {"system": system} if system else request

    def _search(self, call: Block, messages: list[Block], shown: list[Context]) -> Block:
        """Answer a tool call with what is not `shown` yet, and add it to that."""
        result = {"type": "tool_result", "tool_use_id": call["id"]}
        query = call["input"].get("query") if isinstance(call["input"], dict) else None
        if call["name"] != _SEARCH_TOOL["name"] or not isinstance(query, str) or not query.strip():
            return result | {"is_error": True, "content": "Call search_memory with a query."}
        exclude = [line for each in shown for line in (*each.memory_ids, *each.other_ids)]
        found = self._context(query, messages, exclude=exclude, double_anchor=False)
        if found.skipped:
            return result | {"is_error": True, "content": "Memory cannot be searched just now."}
        shown.append(found)
        text = (found.user_prefix + found.system.removeprefix(found.static)).strip()
        return result | {"content": text or "Nothing is remembered about that, beyond what the prompt holds."}

    def _context(self, question: str, messages: list[Block], **options: Any) -> Context:
        return self._supply(question, prompt_tokens=self._size(messages), **options)

    def _room_for_history(self, text: str) -> int:
        """Old messages give way to memory and searches, which bring back what mattered in them."""
        limit = self._settings.context_token_limit
        for_memory: int = min(self._budget * (1 + _SEARCH_ROUNDS), limit // 4)
        return int(FULLEST_REQUEST * limit) - for_memory - self._size([{"role": "user", "content": text}])

    def _size(self, messages: list[Block]) -> int:
        """The tokens of a request without memory, and of its longest reply."""
        request = json.dumps(self._request(Context(), messages), ensure_ascii=False)
        return estimate_tokens(request) + self._settings.chat_max_tokens

    def _calibrate(self) -> None:
        if token_calibration.is_due(self._runtime):
            token_calibration.calibrate(self._runtime, self._streamer.count)


def _arranged(context: Context, history: list[Block], text: str) -> tuple[Context, list[Block]]:
    """What is left of the context for the system prompt, and the messages.

    Memory changes with each message, and nothing after a change is read from the cache. So once the
    history is worth caching, memory moves behind it, into the new message.
    """
    prefix = context.user_prefix
    if estimate_tokens("".join(each["content"] for each in history)) >= _CACHED_HISTORY_TOKENS:
        *earlier, last = history
        history = [*earlier, last | {"content": [{"type": "text", "text": last["content"]} | _BREAKPOINT]}]
        if memory := context.system.removeprefix(context.static).strip():
            prefix, context = f"{memory}\n\n{prefix}", replace(context, system=context.static)
    return context, [*history, {"role": "user", "content": prefix + text}]
