"""Forgetting memories, conversations, projects and users."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from memline.api.base import DEFAULT, Base, User, several
from memline.domain.events import stored_id
from memline.errors import InvalidInputError, NotFoundError
from memline.store.erasure import free_pages
from memline.store.erasure.owned_rows import Reach
from memline.store.memories import lists

if TYPE_CHECKING:
    from memline.curation.forget import Erasure


class Forgetting(Base):
    def forget(self, memory_ids: str | Iterable[str], *, user: User = DEFAULT) -> "Erasure":
        """Erase memories for good. If one id is unknown, none is forgotten.

        Importing the same history again does not bring them back, and what they superseded stays so.
        """
        from memline.curation import forget as forgetting

        user = self._user(user)
        if not (given := several(memory_ids)):
            raise InvalidInputError("there is nothing to forget; give at least one memory's id")
        paraphrases = forgetting.paraphrases_of(self._runtime, user, given)
        with self._runtime.editing(user, actor="person", durable=True) as editor:
            records = editor.open([lists.resolve(editor.connection, user, each) for each in given])
            erasure = forgetting.forget_memories(editor, records, paraphrases)
        return self._wiped(erasure, user)

    def forget_conversation(self, conversation_id: str, *, user: User = DEFAULT) -> "Erasure":
        """Erase what a conversation has said so far. A memory that was also said elsewhere keeps that."""
        reach = Reach(conversation_id=stored_id(conversation_id))
        return self._forget_within(reach, self._user(user), "conversation")

    def forget_project(self, project: str, *, user: User = DEFAULT) -> "Erasure":
        """Erase a project's memories and documents, and whatever else was said in its conversations."""
        return self._forget_within(Reach(project=stored_id(project)), self._user(user), "project")

    def forget_user(self, user: User = DEFAULT) -> "Erasure":
        """Erase everything of one user's, their API keys included. Only their id and keyed hashes stay."""
        from memline.curation import forget as forgetting

        user = self._user(user)
        with self._runtime.editing(user, actor="person", durable=True) as editor:
            if (erasure := forgetting.forget_user(editor)) is None:
                raise NotFoundError(
                    f"this store has nothing of the user {user!r}; check the name and the store"
                )
        return self._wiped(erasure, user)

    def _forget_within(self, reach: Reach, user: str, noun: str) -> "Erasure":
        from memline.curation import forget as forgetting

        with self._runtime.editing(user, actor="person", durable=True) as editor:
            if (erasure := forgetting.forget_within(editor, reach)) is None:
                raise NotFoundError(
                    f"this user has no {noun} by that name; `memline show ID` names a memory's {noun}"
                )
        return self._wiped(erasure, user)

    def _wiped(self, erasure: "Erasure", user: str) -> "Erasure":
        self._runtime.drop_cached(user)
        re.purge()  # A quote that had to be searched for loosely was compiled into a pattern.
        wiped = free_pages.wipe(self._runtime.database)
        return replace(erasure, wiped=wiped and not erasure.doubtful_events)
