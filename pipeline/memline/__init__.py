"""Long-term memory for Claude.

The names in `__all__` are the public interface. Every module below this one is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from memline.client import Memline
    from memline.context.result import Context
    from memline.domain.events import Conversation, Message
    from memline.domain.memory import Hit, Memory, MemoryType, Source, Status
    from memline.errors import InvalidInputError, MemlineError, NotFoundError
    from memline.ingest.intake import Receipt

__all__ = [
    "Context",
    "Conversation",
    "Hit",
    "InvalidInputError",
    "Memline",
    "MemlineError",
    "Memory",
    "MemoryType",
    "Message",
    "NotFoundError",
    "Receipt",
    "Source",
    "Status",
]

# Searched in order at first use, because a hook has milliseconds and needs none of them.
_HOMES = ("errors", "domain.memory", "context.result", "domain.events", "ingest.intake", "client")


def __getattr__(name: str) -> Any:
    if name in __all__:
        for home in _HOMES:
            if found := getattr(import_module(f"memline.{home}"), name, None):
                return found
    raise AttributeError(f"module 'memline' has no attribute {name!r}")
