"""The bodies of requests, and of the answers that the library has no record for."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import Query
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from memline.client.arguments import (
    LARGEST,
    MAX_HITS,
    MAX_RECALLED,
    MAX_STATEMENT_CHARACTERS,
    MAX_STATEMENT_TAGS,
    MAX_TOKENS,
)
from memline.context.result import Style
from memline.domain.events import Id, OptionalId, content_text
from memline.domain.memory import Change, Memory, MemoryType, Status
from memline.domain.metadata import checked_metadata
from memline.text.clock import parse_time
from memline.text.words import storable

_MOST_IDS = 1000

_Storable = BeforeValidator(lambda value: storable(value) if isinstance(value, str) else value)
Text = Annotated[str, _Storable]
Asked = Annotated[str, BeforeValidator(content_text, json_schema_input_type=str | list[str | dict[str, Any]])]
Wanted = Annotated[dict[str, Any], AfterValidator(checked_metadata)]
Content = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_STATEMENT_CHARACTERS),
    _Storable,
]
Tags = Annotated[list[Text], Field(max_length=MAX_STATEMENT_TAGS)]
Amount = Annotated[int, Query(ge=0, le=LARGEST)]
Limit = Annotated[int | None, Query(ge=1, le=LARGEST, description="By default, all.")]
Share = Annotated[float, Field(ge=0, le=1)]
Time = Annotated[
    str,
    Field(coerce_numbers_to_str=True, description="ISO 8601, or seconds since 1970."),
    AfterValidator(lambda value: parse_time(value).isoformat()),
]
Bound = Annotated[
    str,
    Field(coerce_numbers_to_str=True, description="ISO 8601, or seconds since 1970. A date is a whole day."),
    AfterValidator(lambda value: parse_time(value) and value),
]


class Body(BaseModel):
    """A misspelt field is refused, because ignoring `usr` would answer for the wrong user."""

    model_config = ConfigDict(extra="forbid")

    user: Id | None = None


class _Filtered(Body):
    project: OptionalId = None
    types: list[MemoryType] = []
    tags: Tags = []


class Question(_Filtered):
    """What to recall."""

    query: Asked
    limit: int = Field(default=8, ge=1, le=MAX_HITS)
    as_of: Time | None = None
    touch: bool = True
    metadata: Wanted | None = None
    min_confidence: Share | None = None
    keywords_only: bool = False


class Prompt(_Filtered):
    """What a context is for. Without a query, it is an overview."""

    query: Asked | None = None
    budget: int = Field(default=800, ge=0, le=MAX_TOKENS, description="The most tokens.")
    exclude: list[Text] = Field(default=[], description="Ids of memories that the prompt already holds.")
    keywords_only: bool = False
    profile: bool = Field(default=True, description="Include the memories that apply to every request.")
    excerpts: bool = Field(default=False, description="Quote history where it matches strongly.")
    limit: int = Field(default=8, ge=1, le=MAX_RECALLED)
    template: OptionalId = None
    style: Style = Style.PLAIN
    double_anchor: bool = False
    resume: bool | None = None
    conversation_id: OptionalId = None
    document: OptionalId = None
    prompt_tokens: int = Field(default=0, ge=0, le=MAX_TOKENS)
    token_limit: int | None = Field(default=None, ge=1, le=MAX_TOKENS)
    touch: bool = True


class Reply(Body):
    """A model's reply, with the `markers` of the context that it was given."""

    reply: Text
    markers: dict[Text, Text]


class Statement(Body):
    """What to remember, as typed."""

    content: Content
    project: OptionalId = None
    type: MemoryType = MemoryType.FACT
    tags: Tags = []
    confidence: Share = 1.0
    at: Time | None = None
    by_model: bool = Field(default=False, description="A model's word never reinforces or revives a memory.")


class Browse(_Filtered):
    """Which memories to list. The query is words, a question or an id."""

    query: Asked = ""
    exact_project: bool = False
    status: Status | Literal["all"] = Status.ACTIVE
    pinned: bool | None = None
    limit: int = Field(default=50, ge=1, le=MAX_HITS)
    offset: int = 0


class Correction(Body):
    """With `if_unchanged`, it is refused with 409 unless the memories still have these versions."""

    if_unchanged: Text | list[Text] = []


class Move(Body):
    """Where a memory goes. Null makes it user-wide."""

    project: OptionalId


class Edit(Correction):
    """What is left out stays as it is."""

    content: Content | None = None
    type: MemoryType | None = None
    tags: Tags | None = None
    reason: Text | None = Field(default=None, description="An empty one removes it.")


class Pin(Body):
    """A pinned memory is exempt from the lifecycle rules."""

    pinned: bool = True


class Other(Correction):
    """The second memory of a pair."""

    other_id: Text


class Resolution(Other):
    """Whether one of the pair replaces the other, or both hold."""

    replaces: bool
    keep_older: bool = Field(default=False, description="It is the older that replaces the newer.")


class Retry(Body):
    """Failed events. By default, all of them."""

    event_ids: list[int] | None = Field(default=None, max_length=_MOST_IDS)


class LinkRequest(Body):
    """Whom a sign-in link is for."""

    operator: bool = Field(default=False, description="Also show the store's spend. It needs a service key.")


class Problem(BaseModel):
    detail: str
    field: str | None


class Requeued(BaseModel):
    requeued: int


class Count(BaseModel):
    count: int


class Matches(BaseModel):
    memories: list[Memory]
    total: int


class Link(BaseModel):
    url: str
    expires_at: datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class MemoryWithHistory(Memory):
    history: list[Change]
