"""The back ends, and what each of them is. None is imported before it is used.

The variables that name a service's address and account are in `config.choice`, where hooks can read them.
"""

import os
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, cast

from memline.backends.protocols import Backend
from memline.config.choice import CLAUDE, LOCAL, SERVICES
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
    console: str = ""
    """Where its owner looks after the account."""
    model_prefix: str = ""
    """What its name for a Claude model begins with."""
    schemas: bool = True
    """It can hold an answer to a schema."""

    @property
    def remote(self) -> bool:
        """Text goes to a service. Calls to it carry one event each, and run side by side."""
        return self.name in SERVICES

    def transport(self, settings: Settings) -> "Transport":
        return cast("Transport", resolve_name(f"memline.backends.{self.transport_class}")(settings, self))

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


_claude = partial(BackendKind, sdk="anthropic", transport_class="claude.transport:ClaudeTransport", paid=True)
_KINDS = (
    BackendKind(LOCAL, "local models"),
    _claude(CLAUDE, "Claude", console="the Claude Console", batches=True),
    # The global profile has Anthropic's own prices, and a regional one is named in full, with its price.
    # Bedrock has structured outputs for only some models, and the default is not one.
    _claude(
        "bedrock",
        "Claude on Bedrock",
        console="the AWS console",
        model_prefix="global.anthropic.",
        schemas=False,
    ),
    _claude("vertex", "Claude on Vertex AI", console="the Google Cloud console"),
    BackendKind("openai", "the model server", "openai", "openai.transport:OpenAITransport", paid=True),
)
KINDS = {kind.name: kind for kind in _KINDS}


def offered(settings: Settings) -> str:
    """The back end that this process would use if the store's owner had chosen none."""
    if settings.extractor != "auto":
        return settings.extractor
    return CLAUDE if SERVICES[CLAUDE].has_payer(os.environ) else LOCAL
