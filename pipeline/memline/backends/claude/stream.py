"""One metered, streamed call to Claude for a chat, and the counting of tokens."""

import json
import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from memline.backends.claude.connection import claude_connection
from memline.backends.claude.failures import translated, unreadable_response
from memline.backends.claude.reply import ClaudeReply
from memline.backends.llm.prices import dollars, price_of
from memline.config.settings import Settings
from memline.domain.usage import Meter, Usage
from memline.errors import ConfigError, UnavailableError
from memline.text.tokens import estimate_tokens

if TYPE_CHECKING:
    from anthropic import Anthropic
    from anthropic.types import Message

Block = dict[str, Any]

_COUNT_SECONDS = 5
_BUSY_TYPES = ("overloaded_error", "api_error", "timeout_error", "rate_limit_error")


class BusyError(UnavailableError):
    """This model is overloaded or slow. Another may answer."""


@dataclass(frozen=True, slots=True)
class StreamedReply:
    blocks: list[Block]
    """As they are sent back, thinking included, while a tool is in use."""
    stop_reason: str


class Streamer:
    def __init__(self, settings: Settings, meter: Meter, client: "Anthropic | None" = None) -> None:
        self._settings = settings
        self._meter = meter
        # Kept, because a connection closes its client when it is collected.
        self._connection = claude_connection(settings, own_key=True)
        # The SDK's own retries would hold up the fallback.
        self._client = (client or self._connection.client()).with_options(max_retries=0)

    def check_price(self, model: str) -> None:
        if model not in self._settings.claude_prices:
            raise ConfigError(
                f"no price is known for the chat model {model}; check its name, or give dollars for a "
                f'million tokens in MEMLINE_CLAUDE_PRICES, like {{"{model}": {{"input": 2, "output": 10}}}}'
            )

    def count(self, text: str) -> int:
        model = self._settings.chat_model
        with _explained(model):
            counted = self._client.messages.count_tokens(
                model=model, messages=[{"role": "user", "content": text}], timeout=_COUNT_SECONDS
            )
        if not isinstance(tokens := getattr(counted, "input_tokens", None), int):
            raise unreadable_response()
        return tokens

    def ask(
        self, model: str, request: Block, on_text: Callable[[str], object], *, patience: float
    ) -> StreamedReply:
        """Stream a reply that must begin within `patience` seconds. One that breaks off is still paid for."""
        settings, began = self._settings, time.monotonic()
        size = estimate_tokens(json.dumps(request, ensure_ascii=False))
        worst = dollars(price_of(settings, model), 0, request["max_tokens"], cache_written=size)
        reservation = self._meter.reserve(worst)
        stream = _Stream(self._client, request | {"model": model, "timeout": settings.claude_timeout_seconds})
        try:
            for text in stream.texts(patience, settings.claude_timeout_seconds):
                on_text(text)
        finally:
            stream.abandon()
            self._meter.settle(reservation, self._usage(stream.message, model, time.monotonic() - began))
        if stream.message is None or stream.message.stop_reason is None:
            raise BusyError(f"{model} broke off its reply")
        blocks = [_as_sent(block.to_dict()) for block in stream.message.content]
        return StreamedReply(
            [each for each in blocks if each.get("text", ".").strip()], stream.message.stop_reason
        )

    def _usage(self, message: "Message | None", model: str, seconds: float) -> Usage | None:
        if message is None:
            return None
        reply = ClaudeReply.read(message)
        if reply.stop_reason is None:  # The count of the output comes only at the end.
            reply.usage.output_tokens += estimate_tokens("".join(block.text for block in reply.content))
        return reply.charge(self._settings, model, "chat", seconds=seconds)


class _Stream:
    """Read on a thread: the API's pings keep a socket's timeout from firing, and the SDK hides them."""

    def __init__(self, client: "Anthropic", request: Block) -> None:
        self.message: Message | None = None
        self._model = request["model"]
        self._pieces: queue.SimpleQueue[str | Exception | None] = queue.SimpleQueue()
        self._abandoned = threading.Event()
        threading.Thread(target=self._read, args=(client, request), daemon=True).start()

    def texts(self, first_wait: float, later_wait: float) -> Iterator[str]:
        wait = first_wait
        while True:
            try:
                piece = self._pieces.get(timeout=wait)
            except queue.Empty:
                raise BusyError(f"{self._model} said nothing for {wait:g} s") from None
            if piece is None:
                return
            if isinstance(piece, Exception):
                raise piece
            wait = later_wait
            if piece:
                yield piece

    def abandon(self) -> None:
        self._abandoned.set()

    def _read(self, client: "Anthropic", request: Block) -> None:
        try:
            with _explained(self._model), client.messages.stream(**request) as stream:
                for event in stream:
                    if self._abandoned.is_set():
                        return
                    if event.type == "text":
                        self._pieces.put(event.text)
                    elif event.type.startswith("content_block"):
                        self._pieces.put("")  # Thinking and tool calls are signs of life too.
                    if event.type == "message_start" or self.message:
                        self.message = stream.current_message_snapshot
            self._pieces.put(None if self.message else unreadable_response())
        except Exception as error:  # noqa: BLE001 - raised again by `texts`
            self._pieces.put(error)


def _as_sent(block: Block) -> Block:
    """The SDK adds fields of its own to a text block, which the API would refuse."""
    return {"type": "text", "text": block["text"]} if block["type"] == "text" else block


@contextmanager
def _explained(model: str) -> Iterator[None]:
    """As `translated`, but for a person who is waiting and not for work that will resume by itself."""
    import anthropic
    import httpx2

    with translated(model):
        try:
            yield
        except anthropic.NotFoundError:
            mend = "check MEMLINE_CHAT_MODEL, MEMLINE_CHAT_FALLBACK_MODEL and ANTHROPIC_BASE_URL"
            raise ConfigError(f"the model {model} was not found; {mend}") from None
        except anthropic.APIStatusError as error:
            busy = error.status_code >= 500 or error.type in _BUSY_TYPES
            if busy and "spend_limit" not in (error.error_code or ""):
                state = "at its rate limit" if error.status_code == 429 else "overloaded"
                raise BusyError(f"{model} is {state}") from None
            raise
        except (anthropic.APITimeoutError, httpx2.TimeoutException):
            raise BusyError(f"{model} did not answer in time") from None
        except (httpx2.ReadError, httpx2.RemoteProtocolError):
            raise BusyError(f"{model} broke off its reply") from None
