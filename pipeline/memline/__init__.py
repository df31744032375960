"""Long-term memory for Claude.

The names in `__all__` are the public interface. Every module below this one is internal.
"""

from importlib import import_module

TYPE_CHECKING = False  # A hook has no time to import `typing`.
if TYPE_CHECKING:
    from typing import Any

    from memline.backends.llm.costs import Estimate as Estimate
    from memline.backfill.run import Summary as Summary
    from memline.chat.loop import Chat as Chat, ChatReply as ChatReply
    from memline.client.async_memline import AsyncMemline as AsyncMemline
    from memline.client.memline import Memline as Memline
    from memline.context.result import Context as Context
    from memline.curation.exports import Loaded as Loaded
    from memline.domain.events import Conversation as Conversation, Message as Message
    from memline.domain.handoff import Handoff as Handoff
    from memline.domain.history import (
        Excerpt as Excerpt,
        KeptConversation as KeptConversation,
        KeptMessage as KeptMessage,
        Transcript as Transcript,
    )
    from memline.domain.memory import (
        Change as Change,
        Hit as Hit,
        LoggedChange as LoggedChange,
        Memory as Memory,
        MemoryType as MemoryType,
        Origin as Origin,
        ReviewItem as ReviewItem,
        Source as Source,
        Status as Status,
    )
    from memline.domain.projects import ProjectSummary as ProjectSummary
    from memline.domain.references import Document as Document, Entity as Entity
    from memline.errors import (
        ChangedError as ChangedError,
        ConfigError as ConfigError,
        InvalidInputError as InvalidInputError,
        LimitError as LimitError,
        MemlineError as MemlineError,
        NotFoundError as NotFoundError,
        StoreError as StoreError,
        UnavailableError as UnavailableError,
    )
    from memline.ingest.erasure.forget import Erasure as Erasure
    from memline.ingest.intake import Receipt as Receipt
    from memline.lifecycle.job_run import JobResult as JobResult, Maintenance as Maintenance
    from memline.monitoring.status import Report as Report
    from memline.store.keys import Key as Key
    from memline.store.queue.progress import EventState as EventState
    from memline.text.redaction import redact as redact

# Each is imported at first use, because a hook has milliseconds and needs none of them.
_NAMES = {
    "backends.llm.costs": "Estimate",
    "backfill.run": "Summary",
    "chat.loop": "Chat ChatReply",
    "client.async_memline": "AsyncMemline",
    "client.memline": "Memline",
    "context.result": "Context",
    "curation.exports": "Loaded",
    "ingest.erasure.forget": "Erasure",
    "domain.events": "Conversation Message",
    "domain.handoff": "Handoff",
    "domain.history": "Excerpt KeptConversation KeptMessage Transcript",
    "domain.memory": "Change Hit LoggedChange Memory MemoryType Origin ReviewItem Source Status",
    "domain.projects": "ProjectSummary",
    "domain.references": "Document Entity",
    "errors": "ChangedError ConfigError InvalidInputError LimitError MemlineError NotFoundError "
    "StoreError UnavailableError",
    "ingest.intake": "Receipt",
    "lifecycle.job_run": "JobResult Maintenance",
    "monitoring.status": "Report",
    "store.keys": "Key",
    "store.queue.progress": "EventState",
    "text.redaction": "redact",
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> "Any":
    if name not in _HOMES:
        raise AttributeError(f"module 'memline' has no attribute {name!r}")
    return getattr(import_module(f"memline.{_HOMES[name]}"), name)
