"""How memory is put into a prompt, and how `memline chat` talks to Claude."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from memline.memory import MemoryType
from memline.text import normalise_tags

AUTO = "auto"

_Tags = Annotated[list[str], AfterValidator(normalise_tags)]


class Template(BaseModel):
    """Which memories suit a kind of request. A memory needs one of `types` and one of `tags`, if given."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    types: list[MemoryType] = []
    tags: _Tags = []
    favoured_tags: _Tags = []
    examples: list[str] = []


# These favour tags and require none, because Claude words its tags freely.
_TEMPLATES = {
    "support": Template(
        types=[MemoryType.FACT, MemoryType.PREFERENCE, MemoryType.TEMPORARY],
        favoured_tags=["account", "billing", "identity", "money", "orders", "product", "replies", "shopping"],
        examples=[
            "My order has not arrived. Where is the parcel?",
            "I was charged twice and want a refund.",
            "I cannot log in to my account.",
            "How do I cancel or change my subscription?",
            "The product arrived damaged. Can I return it?",
            "Please send me an invoice for my payment.",
            "I need to update my delivery address.",
            "我的订单还没有发货，可以退款吗？",
        ],
    ),
    "coding": Template(
        types=[MemoryType.DECISION, MemoryType.PREFERENCE, MemoryType.FACT],
        favoured_tags=[
            *("backend", "code-style", "database", "deployment", "frontend", "infrastructure"),
            *("programming", "security", "testing", "tooling", "version-control"),
        ],
        examples=[
            "Write a Python function that parses this file.",
            "Why does this unit test fail with an exception?",
            "I get an error and a stack trace: null is not an object.",
            "Set up the container image, the linter and the test fixtures.",
            "Refactor this class and fix the bug in the code.",
            "Which database, library or framework should we use?",
            "Add an API endpoint with a SQL query.",
            "How do we build and deploy the service?",
            "Review this pull request before I merge the git branch.",
            "帮我看看这段代码为什么报错。",
        ],
    ),
}


_Templates = Annotated[dict[str, Template], AfterValidator(lambda given: _TEMPLATES | given)]


class ContextSettings(BaseModel):
    context_timeout_seconds: float = Field(
        default=3, ge=0.001, le=3600, description="The wait for recall, before going on without memory."
    )
    context_start_up_seconds: float = Field(
        default=120, ge=0, le=3600, description="The further wait while the store opens or a model loads."
    )
    context_token_limit: int = Field(
        default=200_000, ge=1, description="A request gets no memory if it would fill over 92% of this."
    )
    context_template: str | None = Field(
        default=None, description="The template for a request that names none. `auto` picks by the question."
    )
    context_templates: _Templates = Field(
        default_factory=lambda: _TEMPLATES,
        description="Each name's `types`, `tags`, `favoured_tags` and `examples`. Adds to those built in.",
    )
    chat_model: str = Field(
        default="claude-sonnet-5-6", min_length=1, description="Answers in a chat, and calibrates estimates."
    )
    chat_fallback_model: str = Field(
        default="claude-haiku-5-5",
        min_length=1,
        description="Answers when `chat_model` is overloaded or slow. The same name turns that off.",
    )
    chat_patience_seconds: float = Field(
        default=15, gt=0, le=3600, description="The wait for a reply to begin, before the fallback is asked."
    )
    chat_max_tokens: int = Field(default=8192, ge=1, description="The longest reply, thinking included.")
