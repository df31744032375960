"""Putting a question to Claude."""

import time
from typing import TYPE_CHECKING, Any, Final

from pydantic import BaseModel

from memline.backends.claude.connection import Connection
from memline.backends.claude.failures import translated, unreadable_response
from memline.backends.claude.prices import dollars
from memline.backends.claude.reply import Reply
from memline.backends.llm.caller import Completion
from memline.backends.llm.question import Purpose, Question, schema_of
from memline.config.settings import Settings

if TYPE_CHECKING:
    from anthropic.types import OutputConfigParam
    from anthropic.types.message_create_params import MessageCreateParamsNonStreaming

CACHED: Final[Any] = {"type": "ephemeral"}


class ClaudeTransport:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.connection = Connection(settings)
        self.max_tokens = settings.claude_max_tokens

    def cost(self, purpose: Purpose, read: int, written: int, *, batch: bool = False) -> float:
        model = self._model(purpose)
        return dollars(self._settings, model, input_tokens=read, output_tokens=written, batch=batch)

    def send(self, question: Question[BaseModel]) -> Completion:
        client, model, started = self.connection.client(), self._model(question.purpose), time.monotonic()
        with translated(model):
            # `Reply` checks the message itself, and the SDK's own objects are a third of a call's CPU.
            reply = Reply.read(client.messages.with_raw_response.create(**self.request(question)).json())
        seconds = time.monotonic() - started
        return reply.completion(reply.charge(self._settings, model, question.purpose, seconds=seconds))

    def check(self) -> list[str]:
        models = list(dict.fromkeys([self._model("extract"), self._model("judge")]))
        for model in models:
            with translated(model):
                counted = self.connection.client().messages.count_tokens(
                    model=model, messages=[{"role": "user", "content": "Hello."}]
                )
            if not isinstance(getattr(counted, "input_tokens", None), int):
                raise unreadable_response()
        return models

    def request(self, question: Question[BaseModel]) -> "MessageCreateParamsNonStreaming":
        output: OutputConfigParam = {"format": {"type": "json_schema", "schema": schema_of(question.shape)}}
        if self._settings.claude_effort:
            output["effort"] = self._settings.claude_effort
        return {
            "model": self._model(question.purpose),
            "max_tokens": self.max_tokens,
            "system": [{"type": "text", "text": question.instructions, "cache_control": CACHED}],
            "messages": [{"role": "user", "content": question.data}],
            "output_config": output,
        }

    def _model(self, purpose: Purpose) -> str:
        return (purpose == "judge" and self._settings.claude_judge_model) or self._settings.claude_model
