"""A question for Claude whose answer must fit a schema, and the request that carries it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from memline.backends.claude.prices import dollars
from memline.config.settings import Settings
from memline.text.tokens import estimate_tokens
from memline.text.words import storable

if TYPE_CHECKING:
    from anthropic.types import OutputConfigParam
    from anthropic.types.message_create_params import MessageCreateParamsNonStreaming

Schema = dict[str, object]

STRING: Schema = {"type": "string"}
INTEGER: Schema = {"type": "integer"}

# The API adds its own instructions about the schema to a prompt.
_FRAMING_TOKENS = 200
_COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
# JSON leaves these line breaks as they are.
_LINE_BREAKS = {ord(character): f"\\u{ord(character):04x}" for character in "\x85\u2028\u2029"}


def record(**properties: Schema) -> Schema:
    """Claude writes the properties in this order."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def array(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def choice(values: Iterable[str]) -> Schema:
    return {"type": "string", "enum": list(values)}


def json_lines(rows: Iterable[object]) -> str:
    """Text stays inside a JSON string on one line, so it cannot start a row or end the data."""
    return storable("\n".join(map(_COMPACT.encode, rows))).translate(_LINE_BREAKS)


@dataclass(frozen=True, slots=True, kw_only=True)
class Question:
    """`instructions` and `schema` never vary within a purpose. Users' text is only ever in `data`."""

    purpose: Literal["extract", "judge", "summarise", "conclude"]
    instructions: str
    schema: Schema
    data: str

    def model(self, settings: Settings) -> str:
        return (self.purpose == "judge" and settings.claude_judge_model) or settings.claude_model

    def input_tokens(self) -> int:
        return _FRAMING_TOKENS + estimate_tokens(self.instructions + json_lines([self.schema]) + self.data)

    def worst_cost(self, settings: Settings, *, batch: bool = False) -> float:
        """All of the input at its dearest rate, and the longest answer."""
        return dollars(
            settings,
            self.model(settings),
            cache_written=self.input_tokens(),
            output_tokens=settings.claude_max_tokens,
            batch=batch,
        )

    def request(self, settings: Settings) -> "MessageCreateParamsNonStreaming":
        output: OutputConfigParam = {"format": {"type": "json_schema", "schema": self.schema}}
        if settings.claude_effort:
            output["effort"] = settings.claude_effort
        return {
            "model": self.model(settings),
            "max_tokens": settings.claude_max_tokens,
            "system": [{"type": "text", "text": self.instructions, "cache_control": {"type": "ephemeral"}}],
            "messages": [{"role": "user", "content": self.data}],
            "output_config": output,
        }
