"""How memory is put into a prompt, and how `memline chat` talks to Claude."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from memline.domain.memory import MemoryType
from memline.text.words import normalise_tags

AUTO = "auto"

_Tags = Annotated[list[str], AfterValidator(normalise_tags)]


class Template(BaseModel):
    """Which memories suit a kind of request. A memory needs one of `types` and one of `tags`, if given."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    types: list[MemoryType] = []
    tags: _Tags = []
    favoured_tags: _Tags = []
    examples: list[str] = []
    keywords: list[str] = []
    """Terms of its trade, which the embedding model hardly knows. One in a question counts towards it."""


_SUPPORT_TERMS = "coupon discount refund shipping voucher warranty 退款 退货 发票 快递 客服"
_CODING_TERMS = """
    api array async aws backend bash boolean c# c++ cache callback ci cli compile compiler config cron css
    debug deploy dict django docker dockerfile endpoint enum frontend function git github golang gradle
    graphql html http java javascript json kotlin kubernetes lint linter linux middleware module mutex
    mysql nginx npm null parser php pip postgres postgresql pytest python redis refactor regex repo
    ruby runtime rust schema sdk segfault sql sqlite ssh struct syntax terraform traceback typescript
    variable vue webhook webpack yaml 代码 函数 接口 报错 编译 部署 数据库 变量 缓存 单元测试
"""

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
            "I need to reset the password for my account.",
            "I would like to speak to customer service.",
            "My coupon or payment was not accepted at checkout.",
            "我的订单还没有发货，可以退款吗？",
        ],
        keywords=_SUPPORT_TERMS.split(),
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
            "Style this web page with HTML, CSS and JavaScript.",
            "The frontend component does not update its state.",
            "The compiler reports a type error in this line.",
            "Installing the library fails because of a dependency version.",
            "The continuous integration pipeline fails.",
            "Revert the commit and rebase the branch in git.",
            "Write a shell script or a regular expression.",
            "The server process crashes or uses too much memory.",
            "Change this method, its arguments and variable names.",
            "Which algorithm or data structure is fastest for this array?",
            "The HTTP request to the backend returns an error status.",
            "帮我看看这段代码为什么报错。",
        ],
        keywords=_CODING_TERMS.split(),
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
        description=(
            "Each name's `types`, `tags`, `favoured_tags`, `examples` and `keywords`. Adds to those built in."
        ),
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
