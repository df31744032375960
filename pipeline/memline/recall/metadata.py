"""The metadata of conversations: filtering by it, and giving it to sources and excerpts."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar

from memline.domain.history import Excerpt, KeptConversation
from memline.domain.memory import Memory, Source
from memline.domain.metadata import without_prose
from memline.recall.retracted import HiddenLabels
from memline.runtime.parts import Runtime
from memline.store import event_metadata, users

Found = TypeVar("Found", bound=Memory | Excerpt | KeptConversation)


def attached(runtime: Runtime, user: str, found: list[Found]) -> list[Found]:
    holders: list[Source | Excerpt | KeptConversation] = []
    for each in found:
        holders += each.sources if isinstance(each, Memory) else [each]
    if ids := [each.conversation_id for each in holders if each.conversation_id]:
        with runtime.database.read() as connection:
            stored = event_metadata.of(connection, user, ids)
            hidden = HiddenLabels(connection, user, stored.keys())
        stored = {name: without_prose(each, partial(hidden.hold, name)) for name, each in stored.items()}
        for holder in holders:
            holder.metadata.update(stored.get(holder.conversation_id or "", {}))
    return found


def memories_with(runtime: Runtime, user: str, wanted: Mapping[str, Any]) -> frozenset[str] | None:
    """None if nothing is asked for."""
    return _matching(runtime, user, wanted, event_metadata.memories_with)


def conversations_with(runtime: Runtime, user: str, wanted: Mapping[str, Any]) -> frozenset[str] | None:
    """None if nothing is asked for."""
    return _matching(runtime, user, wanted, event_metadata.conversations_with)


def _matching(
    runtime: Runtime, user: str, wanted: Mapping[str, Any], find: Callable[..., set[str]]
) -> frozenset[str] | None:
    if not wanted:
        return None
    with runtime.database.read() as connection:
        return frozenset(find(connection, users.get(connection, user), wanted))
