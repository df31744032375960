"""A question for a language model. One pydantic class is both its answer's schema and the check on it."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, GetPydanticSchema, StringConstraints, ValidationError
from pydantic_core import core_schema, from_json

from memline.errors import TransientError
from memline.text.tokens import estimate_tokens
from memline.text.words import storable

Shape = TypeVar("Shape", bound=BaseModel, covariant=True)
Schema = dict[str, Any]
Purpose = Literal["extract", "judge", "summarise", "conclude"]
Text = Annotated[str, StringConstraints(strip_whitespace=True), AfterValidator(storable)]
FilledText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1), AfterValidator(storable)]

# A service adds its own instructions about the schema to a prompt.
_FRAMING_TOKENS = 200
_WRAPPING = re.compile(r"\s*(?:<think>.*?</think>)?\s*(?:```(?:json)?)?", re.DOTALL | re.IGNORECASE)
_COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
# JSON leaves these line breaks as they are.
_LINE_BREAKS = {ord(character): f"\\u{ord(character):04x}" for character in "\x85\u2028\u2029"}


def one_of(choices: Iterable[str]) -> GetPydanticSchema:
    """For `Annotated[str, one_of(...)]`."""
    return GetPydanticSchema(lambda _type, _handler: core_schema.literal_schema(list(choices)))


def json_lines(rows: Iterable[object]) -> str:
    """Text stays inside a JSON string on one line, so it cannot start a row or end the data."""
    return storable("\n".join(map(_COMPACT.encode, rows))).translate(_LINE_BREAKS)


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelQuestion(Generic[Shape]):
    """`instructions` and `shape` never vary within a purpose. Users' text is only ever in `data`."""

    purpose: Purpose
    instructions: str
    shape: type[Shape]
    """The model writes its fields in their order."""
    data: str

    def instructions_with_schema(self) -> str:
        """For a service that does not show the model the schema."""
        schema = json_lines([schema_of(self.shape)])
        return (
            f"{self.instructions}\n\nAnswer with one JSON object and nothing else. Its schema is:\n{schema}"
        )

    def input_tokens(self) -> int:
        return _FRAMING_TOKENS + estimate_tokens(
            self.instructions + json_lines([schema_of(self.shape)]) + self.data
        )


def read_answer(text: str, shape: type[Shape]) -> Shape:
    """Where no schema is enforced, a model may think aloud first or put a code fence around its JSON."""
    wrapping = _WRAPPING.match(text)
    try:
        bare = text[wrapping.end() if wrapping else 0 :].rstrip().removesuffix("```")
        given = from_json(bare, cache_strings="keys")
    except ValueError:
        raise TransientError("the model's answer is not valid (it is not JSON)") from None
    try:
        return shape.model_validate(_mended(given, schema_of(shape)))
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        where = ".".join(map(str, problem["loc"])) or "answer"
        raise TransientError(f"the model's answer is not valid ({where}: {problem['type']})") from None


def _mended(value: Any, schema: Schema) -> Any:
    """A harmless slip, such as a choice in another case, must not waste a paid answer."""
    if isinstance(value, dict) and (fields := schema.get("properties")):
        return {name: _mended(value[name], fields[name]) for name in fields.keys() & value.keys()}
    if isinstance(value, list) and "items" in schema:
        return [_mended(item, schema["items"]) for item in value]
    if isinstance(value, str) and "enum" in schema:
        return next((each for each in schema["enum"] if each.lower() == value.strip().lower()), value)
    return "" if value is None and schema["type"] == "string" else value


@cache
def schema_of(shape: type[BaseModel]) -> Schema:
    """Only what every service can enforce: types and choices, with each field required."""
    whole = shape.model_json_schema()

    def plain(part: Schema) -> Schema:
        if "$ref" in part:
            return plain(whole["$defs"][part["$ref"].rpartition("/")[2]])
        if part["type"] == "object":
            fields = {name: plain(field) for name, field in part["properties"].items()}
            return {
                "type": "object",
                "properties": fields,
                "required": [*fields],
                "additionalProperties": False,
            }
        if part["type"] == "array":
            return {"type": "array", "items": plain(part["items"])}
        return {key: part[key] for key in ("type", "enum") if key in part}

    return plain(whole)
