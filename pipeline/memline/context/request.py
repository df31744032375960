"""What a caller asked for, once it has been checked."""

from dataclasses import dataclass

from memline.context.result import Style
from memline.recall.query import Query


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    query: Query
    """Without text, it asks for an overview."""
    budget: int
    exclude: frozenset[str]
    keywords_only: bool
    style: Style
    double_anchor: bool
    profile: bool
    excerpts: bool
    resume: bool
    conversation_id: str | None
    template: str | None
    document: str | None
    prompt_tokens: int
    token_limit: int
    timeout: float
    touch: bool
