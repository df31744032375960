"""Putting a question to Claude."""

import time
from typing import TYPE_CHECKING

from pydantic import BaseModel

from memline.backends.claude.connection import claude_connection
from memline.backends.claude.failures import translated, unreadable_response
from memline.backends.claude.reply import ClaudeReply
from memline.backends.llm.caller import Completion
from memline.backends.llm.prices import price_of
from memline.backends.llm.question import ModelQuestion, Purpose, schema_of
from memline.backends.registry import KINDS, BackendKind
from memline.config.choice import CLAUDE
from memline.config.claude import Price
from memline.config.settings import Settings

if TYPE_CHECKING:
    from anthropic.types import OutputConfigParam
    from anthropic.types.message_create_params import MessageCreateParamsNonStreaming


class ClaudeTransport:
    def __init__(self, settings: Settings, kind: BackendKind = KINDS[CLAUDE]) -> None:
        self._settings = settings
        self._kind = kind
        self.connection = claude_connection(settings, self._kind.name)
        self.max_tokens = settings.claude_max_tokens

    def price(self, purpose: Purpose) -> Price:
        return price_of(self._settings, self._model(purpose))

    def send(self, question: ModelQuestion[BaseModel]) -> Completion:
        client, model, started = self.connection.client(), self._model(question.purpose), time.monotonic()
        with translated(model, self._kind.name):
            # `ClaudeReply` checks the message itself, and the SDK's own objects are a third of a call's CPU.
            reply = ClaudeReply.read(
                client.messages.with_raw_response.create(**self.request(question)).json()
            )
        seconds = time.monotonic() - started
        return reply.completion(reply.charge(self._settings, model, question.purpose, seconds=seconds))

    def check(self) -> list[str]:
        models = list(dict.fromkeys([self._model("extract"), self._model("judge")]))
        for model in models:
            with translated(model, self._kind.name):
                counted = self.connection.client().messages.count_tokens(
                    model=self._model_id(model), messages=[{"role": "user", "content": "Hello."}]
                )
            if not isinstance(getattr(counted, "input_tokens", None), int):
                raise unreadable_response()
        return models

    def request(self, question: ModelQuestion[BaseModel]) -> "MessageCreateParamsNonStreaming":
        request: MessageCreateParamsNonStreaming = {
            "model": self._model_id(self._model(question.purpose)),
            "max_tokens": self.max_tokens,
            "messages": [{"role": "user", "content": question.data}],
        }
        output: OutputConfigParam = {}
        if self._kind.schemas and not self._settings.claude_schema_in_prompt:
            instructions = question.instructions
            output["format"] = {"type": "json_schema", "schema": schema_of(question.shape)}
        else:
            instructions = question.instructions_with_schema()
        if self._settings.claude_effort:
            output["effort"] = self._settings.claude_effort
        if output:
            request["output_config"] = output
        request["system"] = [{"type": "text", "text": instructions, "cache_control": {"type": "ephemeral"}}]
        return request

    def _model(self, purpose: Purpose) -> str:
        return (purpose == "judge" and self._settings.claude_judge_model) or self._settings.claude_model

    def _model_id(self, model: str) -> str:
        return self._kind.model_prefix + model if model.startswith("claude-") else model
