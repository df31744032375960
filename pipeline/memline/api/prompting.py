"""Putting memory into a prompt."""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from memline.api.base import DEFAULT, User, choice, several, within
from memline.api.reading import Reading
from memline.api.referencing import Referencing
from memline.config.context import AUTO
from memline.context.assembly import assemble
from memline.context.budget import FULLEST_REQUEST
from memline.context.deadline import Deadline
from memline.context.measures import Measurement, observe
from memline.context.request import Request
from memline.context.result import Context, Style
from memline.domain.memory import Memory, MemoryType
from memline.errors import InvalidInputError, MemlineError, NotFoundError, StoreError
from memline.recall.query import MAX_QUERY_CHARACTERS, Query
from memline.store.memories import lists
from memline.text import injected
from memline.text.words import normalise_tags, storable

if TYPE_CHECKING:
    from anthropic import Anthropic

    from memline.chat.loop import Chat
    from memline.domain.events import Message

MAX_TOKENS = 10_000_000
MAX_RECALLED = 100
_SHARE_OF_TIMEOUT_FOR_RECORDING = 1 / 6


class Prompting(Referencing, Reading):
    def context(
        self,
        query: str | None = None,
        *,
        user: User = DEFAULT,
        project: str | None = None,
        budget: int = 800,
        exclude: Iterable[str] = (),
        keywords_only: bool = False,
        limit: int = 8,
        types: Iterable[str] = (),
        tags: Iterable[str] = (),
        template: str | None = None,
        style: str = "plain",
        double_anchor: bool = False,
        resume: bool | None = None,
        conversation_id: str | None = None,
        document: str | None = None,
        prompt_tokens: int = 0,
        token_limit: int | None = None,
        timeout: float | None = None,
        touch: bool = True,
    ) -> Context:
        """Text for a request, within `budget` tokens: what bears on `query`, or an overview without one.

        Pinned memories always come, and up to `limit` recalled ones, apart from the ids in `exclude`.
        `keywords_only` loads no model, and neither does an overview. `resume` adds the anchor of the
        project's last conversation other than `conversation_id`; an overview does so by default.

        Only bad arguments raise. If recall fails, takes over `timeout` seconds, or would take a request
        of `prompt_tokens` past 92% of `token_limit`, the context is empty and `skipped` says why.
        """
        settings, began = self.settings, time.monotonic()
        timeout = settings.context_timeout_seconds if timeout is None else timeout
        token_limit = settings.context_token_limit if token_limit is None else token_limit
        within("budget", budget, 0, MAX_TOKENS)
        within("limit", limit, 1, MAX_RECALLED)
        within("prompt_tokens", prompt_tokens, 0, 2**31 - 1)
        within("token_limit", token_limit, 1, 2**31 - 1)
        within("timeout", timeout, 0.001, 3600)
        text = storable(injected.strip(query or "")[:MAX_QUERY_CHARACTERS])
        request = Request(
            query=Query(
                text=text,
                user=self._user(user),
                project=self._project(project),
                now=self._runtime.clock(),
                timezone=settings.timezone,
                limit=limit,
                min_confidence=settings.min_confidence,
                types=frozenset(choice(MemoryType, each) for each in several(types)),
                tags=frozenset(normalise_tags(several(tags))),
            ),
            budget=int(budget),
            exclude=frozenset(several(exclude)),
            keywords_only=keywords_only,
            style=choice(Style, style),
            double_anchor=double_anchor,
            resume=not text if resume is None else resume,
            conversation_id=conversation_id,
            template=self._template(template),
            document=document,
        )
        context = self._assemble(request, timeout)
        if context.tokens and prompt_tokens + context.tokens > FULLEST_REQUEST * token_limit:
            context = Context(
                skipped=f"the request would fill over {FULLEST_REQUEST:.0%} of its {token_limit:,} tokens"
            )
        if touch:
            self._record_use(context.memory_ids, timeout)
        measured = Measurement(
            kind="context",
            seconds=time.monotonic() - began,
            memory_tokens=context.tokens,
            budget=request.budget,
            skipped=context.skipped is not None,
        )
        observe(self._runtime, measured)
        return context

    def cited(self, reply: str, context: Context, *, user: User = DEFAULT) -> list[Memory]:
        """The memories whose markers a reply cites, in its order. Their use is recorded.

        A marker that `context` did not hold is ignored, and so is a memory that was since forgotten.
        """
        memories: dict[str, Memory] = {}
        for marker in injected.markers(reply):
            if memory_id := context.markers.get(marker):
                with suppress(NotFoundError):
                    memory = self.get(memory_id, user=user)
                    memories[memory.id] = memory
        self._record_use(list(memories), self.settings.context_timeout_seconds)
        return list(memories.values())

    def chat(
        self,
        *,
        user: User = DEFAULT,
        project: str | None = None,
        client: "Anthropic | None" = None,
        system: str = "",
        conversation_id: str | None = None,
        history: Iterable["Message | Mapping[str, Any]"] = (),
        budget: int = 800,
        template: str | None = None,
        style: str = "plain",
        double_anchor: bool = False,
    ) -> "Chat":
        """A conversation with Claude that uses memory and adds to it. Close it, or use it in a `with`.

        `client` is the application's own; by default one is made from ANTHROPIC_API_KEY. `system` comes
        before the memory. `history` and `conversation_id` carry an earlier conversation on.
        """
        from memline.chat.loop import Chat
        from memline.chat.messages import ChatMessages

        within("budget", budget, 0, MAX_TOKENS)
        transcript = ChatMessages(self._user(user), self._project(project), conversation_id, history)
        options = {"budget": budget, "template": self._template(template), "style": choice(Style, style)}
        return Chat(self, transcript, client, system, options | {"double_anchor": double_anchor})

    def _template(self, name: str | None) -> str | None:
        name = self.settings.context_template if name is None else name
        known = [*self.settings.context_templates, AUTO]
        if name and name not in known:
            raise InvalidInputError(f"there is no template {name[:40]!r}; use one of: {', '.join(known)}")
        return name or None

    def _assemble(self, request: Request, timeout: float) -> Context:
        deadline = Deadline(timeout, start_up_seconds=self.settings.context_start_up_seconds)
        try:
            return deadline.run(lambda: assemble(self._runtime, request, self._search, deadline))
        except (InvalidInputError, NotFoundError):
            raise
        except TimeoutError:
            return Context(skipped=f"recall took over {timeout:g} s; see MEMLINE_CONTEXT_TIMEOUT_SECONDS")
        except MemlineError as error:
            return Context(skipped=f"recall failed: {error}")
        except Exception as error:  # noqa: BLE001 - the reply matters more than its memory
            # A library's message may quote the question.
            return Context(skipped=f"recall failed with {type(error).__name__}; `memline recall` shows more")

    def _record_use(self, memory_ids: list[str], timeout: float) -> None:
        def record() -> None:
            with self._runtime.database.write() as connection:
                lists.touch(connection, memory_ids, self._runtime.clock())

        if memory_ids:
            # A busy store costs the record of a use, not the reply.
            with suppress(TimeoutError, StoreError):
                Deadline(timeout * _SHARE_OF_TIMEOUT_FOR_RECORDING).run(record)
