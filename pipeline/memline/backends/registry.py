"""The back ends, and what each of them is. None is imported before it is used."""

import os
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, cast

from memline.backends.protocols import Backend
from memline.config.choice import LOCAL, SERVICES, has_claude_key
from memline.config.settings import Settings
from memline.domain.usage import Meter

if TYPE_CHECKING:
    from memline.backends.llm.caller import Transport


@dataclass(frozen=True, slots=True)
class BackendKind:
    name: str
    label: str
    sdk: str = ""
    transport_class: str = ""
    paid: bool = False
    batches: bool = False

    @property
    def remote(self) -> bool:
        """Text goes to a service. Calls to it carry one event each, and run side by side."""
        return self.name in SERVICES

    def transport(self, settings: Settings) -> "Transport":
        return cast("Transport", resolve_name(f"memline.backends.{self.transport_class}")(settings))

    def connect(self, settings: Settings, meter: Meter) -> Backend:
        """The parts of a remote back end. They share one pool of connections between threads."""
        from memline.backends.llm import caller, extractor, judge, summariser

        asker = caller.Caller(self.transport(settings), meter)
        return Backend(
            name=self.name,
            extractor=extractor.LlmExtractor(asker),
            judge=judge.LlmJudge(asker),
            summariser=summariser.LlmSummariser(asker),
            remote=True,
        )


_KINDS = (
    BackendKind(LOCAL, "local models"),
    BackendKind("claude", "Claude", "anthropic", "claude.transport:ClaudeTransport", paid=True, batches=True),
    BackendKind("bedrock", "Claude on Bedrock", "anthropic", "claude.transport:BedrockTransport", paid=True),
    BackendKind("vertex", "Claude on Vertex AI", "anthropic", "claude.transport:VertexTransport", paid=True),
    BackendKind("openai", "the model server", "openai", "openai.transport:OpenAITransport", paid=True),
)
KINDS = {kind.name: kind for kind in _KINDS}


def offered(settings: Settings) -> str:
    """The back end that this process would use if the store's owner had chosen none."""
    if settings.extractor != "auto":
        return settings.extractor
    return "claude" if has_claude_key(os.environ) else LOCAL
