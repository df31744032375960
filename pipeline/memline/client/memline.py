"""`Memline`. Each method checks its arguments and hands the work to the package that does it.

Packages that few callers need are imported where they are used, so that a command starts quickly.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import isfinite
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self

from memline.chat.messages import ChatMessages
from memline.client.admin import Admin
from memline.client.arguments import (
    DEFAULT,
    LARGEST,
    MAX_HITS,
    MAX_RECALLED,
    MAX_TOKENS,
    Id,
    Question,
    Time,
    User,
    Versions,
    bounds,
    choice,
    given_tags,
    kinds_checked,
    project_id,
    query_text,
    several,
    statement,
    user_id,
    users_event,
    wanted_metadata,
    within,
)
from memline.config.context import AUTO
from memline.config.core import full_model_name
from memline.config.settings import Settings, load_settings
from memline.context.request import Request
from memline.context.result import Context, Style
from memline.curation import corrections, exports, transactions
from memline.curation.exports import File, Format, Loaded
from memline.curation.projects import merge, rename
from memline.domain.events import Conversation, Message, as_id, stored_id
from memline.domain.extraction import Candidate
from memline.domain.history import Excerpt, KeptConversation, Transcript
from memline.domain.memory import Change, Hit, LoggedChange, Memory, MemoryType, Origin, ReviewItem, Status
from memline.domain.projects import ProjectSummary
from memline.domain.references import Document, Entity
from memline.domain.work import State
from memline.errors import InvalidInputError, NotFoundError
from memline.ingest import drain, requeue, statements
from memline.ingest.message_times import dated
from memline.lifecycle import review
from memline.lifecycle.job_run import Maintenance
from memline.monitoring import status
from memline.monitoring.status import Report
from memline.recall import hits, lookup
from memline.recall.history.conversations import listed_conversations, read_conversation
from memline.recall.history.outdated import marked
from memline.recall.metadata import attached, conversations_with, memories_with
from memline.recall.query import MAX_QUERY_CHARACTERS, Query
from memline.runtime import projects
from memline.runtime.parts import Runtime
from memline.store import keys, references
from memline.store.keys import Key
from memline.store.projects import names
from memline.store.queue.progress import EventState
from memline.text import injected
from memline.text.clock import Clock, parse_stamp, parse_time, utc_now
from memline.text.identifiers import shortened
from memline.text.words import clip, normalise_tags, storable

if TYPE_CHECKING:
    from anthropic import Anthropic

    from memline.backfill.run import Progress, Summary
    from memline.chat.loop import Chat
    from memline.ingest.erasure.forget import Erasure
    from memline.ingest.intake import Receipt

_KEY_NAME_LENGTH = 80


@kinds_checked
class Memline:
    """Long-term memory over one store. Threads may share it.

    Keyword arguments override settings, as in `Memline(home="/srv/memline", user="u1")`. The store
    is opened, and models are loaded, when they are first needed. With `background`, threads process what is
    published, from the first `publish` or `with` until `close`.
    """

    def __init__(self, *, background: bool = False, clock: Clock = utc_now, **settings: Any) -> None:
        self._runtime = Runtime(load_settings(**settings), clock)
        self._in_background = background
        self.admin = Admin(self._runtime)

    @property
    def settings(self) -> Settings:
        return self._runtime.settings

    def close(self) -> None:
        """Stop any background work, and let go of the store. Leaving a `with` block does this."""
        self.admin.background.stop()
        self._runtime.close()

    def __enter__(self) -> Self:
        self._wake()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Putting things in

    def publish(
        self, event: Conversation | Mapping[str, Any], *, user: User = DEFAULT, going_on: bool = False
    ) -> "Receipt":
        """Store a conversation's new messages for the pipeline, and return once they are safe on disk.

        It loads no model. The work is done by workers, in the `background`, or by `drain`.

        `going_on` says that the whole conversation will be published again as it grows. History has it at
        once, and a paid model reads it when it is published without this, or after 30 quiet minutes.
        """
        from memline.ingest.intake import Intake

        conversation = users_event(self.settings, event, user)
        receipt = Intake(self._runtime, dated(self._runtime, conversation)).commit(going_on=going_on)
        self._wake()
        return receipt

    def publish_file(
        self,
        stream: IO[bytes],
        name: str,
        *,
        user: User = DEFAULT,
        project: Id | None = None,
        wait: bool = False,
        on_progress: "Progress | None" = None,
    ) -> "Summary":
        """Publish the events in a stream of JSON or JSON Lines. A bad one is reported in the summary.

        `user` and `project` are for events that name none. Without a broker, or with `wait`, the work
        is done before returning.
        """
        from memline.backfill.run import publish_file

        return publish_file(
            self._runtime, stream, name, self._user(user), project_id(project), wait, on_progress
        )

    def drain(self, *, patience: float = 0) -> None:
        """Return once the ledger has nothing left to do now, and history has its vectors.

        With a broker this waits for the workers, and raises `UnavailableError` after 30 seconds without any.
        An event that must wait for a retry or an outage stays pending, unless the wait is within
        `patience` seconds.
        """
        drain.drain(self._runtime, patience=patience)

    def remember(
        self,
        text: str,
        *,
        user: User = DEFAULT,
        project: Id | None = None,
        type: str = "fact",
        tags: Iterable[str] = (),
        confidence: float = 1.0,
        at: Time | None = None,
        by_model: bool = False,
        finding: bool = False,
    ) -> Memory:
        """Store a statement as typed, through dedupe and conflicts, and return the memory it ended in.

        With `by_model`, it can add a memory but never reinforces or revives one. A `finding` is the
        assistant's own: it is labelled so, and never supersedes what the user said.
        """
        within("confidence", confidence, 0, 1)
        text, kind, tags = statement(text), choice(MemoryType, type), tuple(given_tags(tags))
        candidate = Candidate(
            type=kind, content=text, quote=text, confidence=confidence, position=0, tags=tags, finding=finding
        )
        at = self._runtime.clock() if at is None else parse_time(at)
        origin = Origin.ASSISTANT if finding else Origin.MODEL if by_model else Origin.REMEMBER
        return statements.remember(
            self._runtime, self._user(user), self._project_to_write(project, user), candidate, at, origin
        )

    def backfill(
        self,
        paths: str | PathLike[str] | Iterable[str | PathLike[str]],
        *,
        user: User = DEFAULT,
        project: Id | None = None,
        since: Time | None = None,
        date: Time | None = None,
        again: bool = False,
        dry_run: bool = False,
        max_cost: float | None = None,
        batch: bool = False,
        wait: bool | None = None,
        confirm: Callable[["Summary"], bool] | None = None,
        on_progress: "Progress | None" = None,
    ) -> "Summary":
        """Import exports, transcripts, folders and zips. A bad file is reported in the summary, not raised.

        `user`, `project` and `date` are for conversations that have none. Those that ended before
        `since` are skipped. `again` reads known messages again and replaces what was made of them.

        With Claude, `max_cost` caps this run in US dollars, and `batch` extracts through Message Batches.
        If there is something to pay for, `confirm` is first given the dry run's summary with its
        `estimate`; unless it answers True, nothing is stored and that summary is returned.

        By default the work is done before returning if there is no broker, and batches are not waited
        for. `wait=True` waits for workers and batches too. `wait=False` only stores and sends batches.
        """
        from memline.backfill.steps import Backfill

        if max_cost is not None and not (isfinite(max_cost) and max_cost >= 0):
            raise InvalidInputError("the cap must be a number of US dollars, 0 or more")
        given = [paths] if isinstance(paths, str | PathLike) else paths
        return Backfill(
            runtime=self._runtime,
            paths=[Path(path) for path in given],
            user=self._user(user),
            project=project_id(project),
            since=None if since is None else parse_time(since),
            date=None if date is None else parse_stamp(date),
            again=again,
            batch=batch,
            max_cost=max_cost,
            on_progress=on_progress,
        ).run(dry_run=dry_run, confirm=confirm, wait=wait)

    def collect_batches(
        self, *, wait: bool | None = None, on_progress: "Progress | None" = None
    ) -> "Summary":
        """Take in the Message Batches that have ended and send those that wait. `wait` is as for `backfill`.

        The summary covers the backfills that had batches.
        """
        from memline.backfill.steps import collect_batches

        return collect_batches(self._runtime, wait=wait, on_progress=on_progress)

    # Getting things out

    def recall(
        self,
        query: Question,
        *,
        user: User = DEFAULT,
        project: Id | None = None,
        limit: int = 8,
        as_of: Time | None = None,
        touch: bool = True,
        types: Iterable[str] = (),
        tags: Iterable[str] = (),
        metadata: Mapping[str, Any] | None = None,
        min_confidence: float | None = None,
        keywords_only: bool = False,
    ) -> list[Hit]:
        """The current memories that bear on a question, best first, and none if nothing does.

        `as_of` gives what was current at that time. `touch=False` leaves last-use times alone. A
        memory needs one of `types`, one of `tags`, and a source with all of `metadata`. `keywords_only`
        loads no model.
        """
        within("limit", limit, 1, MAX_HITS)
        asked = self._query(query, user, project, types, tags)
        min_confidence = asked.min_confidence if min_confidence is None else min_confidence
        within("min_confidence", min_confidence, 0, 1)
        as_of = None if as_of is None else parse_time(as_of)
        among = memories_with(self._runtime, asked.user, wanted_metadata(metadata))
        asked = replace(asked, limit=limit, as_of=as_of, min_confidence=min_confidence, among=among)
        found = hits.find(self._runtime, asked, keywords_only)
        attached(self._runtime, asked.user, [hit.memory for hit in found])
        if touch and found:
            hits.record_use(self._runtime, [hit.memory.id for hit in found])
        return found

    def profile(self, *, user: User = DEFAULT, project: Id | None = None) -> list[Memory]:
        """The few memories that apply to every request, most important first.

        They are standing instructions, health and safety facts, who the person is, and whatever was
        added with `add_to_profile`. With a project, its standing rules are among them.
        """
        asked = self._query("", user, project)
        return attached(self._runtime, asked.user, hits.profile(self._runtime, asked))

    def context(
        self,
        query: Question | None = None,
        *,
        user: User = DEFAULT,
        project: Id | None = None,
        budget: float = 800,
        exclude: Iterable[str] = (),
        keywords_only: bool = False,
        profile: bool = True,
        excerpts: bool = False,
        limit: int = 8,
        types: Iterable[str] = (),
        tags: Iterable[str] = (),
        template: str | None = None,
        style: str = "plain",
        double_anchor: bool = False,
        resume: bool | None = None,
        conversation_id: Id | None = None,
        document: str | None = None,
        prompt_tokens: int = 0,
        token_limit: int | None = None,
        timeout: float | None = None,
        touch: bool = True,
    ) -> Context:
        """Text for a request, within `budget` tokens: what bears on `query`, or an overview without one.

        Pinned memories always come, the `profile` within a quarter of the budget, and up to `limit`
        recalled memories, all apart from the ids in `exclude`. `excerpts` adds quotations from history on a
        strong match, and leaves out memories that match only faintly. `resume` adds the hand-off of the
        project's last conversation; an overview does so by default. Neither is from `conversation_id`.
        `keywords_only` loads no model, and neither does an overview.

        Only bad arguments raise. If recall fails, takes over `timeout` seconds, or would take a request
        of `prompt_tokens` past 92% of `token_limit`, the context is empty and `skipped` says why.
        """
        from memline.context import supply

        timeout = self.settings.context_timeout_seconds if timeout is None else timeout
        token_limit = self.settings.context_token_limit if token_limit is None else token_limit
        within("budget", budget, 0, MAX_TOKENS)
        within("limit", limit, 1, MAX_RECALLED)
        within("prompt_tokens", prompt_tokens, 0, LARGEST)
        within("token_limit", token_limit, 1, LARGEST)
        within("timeout", timeout, 0.001, 3600)
        asked = self._query(injected.strip(query_text(query)), user, project, types, tags)
        request = Request(
            query=replace(asked, limit=limit),
            budget=int(budget),
            exclude=frozenset(several(exclude)),
            keywords_only=keywords_only,
            style=choice(Style, style),
            double_anchor=double_anchor,
            profile=profile,
            excerpts=excerpts,
            resume=not asked.text if resume is None else resume,
            conversation_id=None
            if conversation_id is None
            else stored_id(conversation_id, "conversation_id"),
            template=self._template(template),
            document=document,
            prompt_tokens=prompt_tokens,
            token_limit=token_limit,
            timeout=timeout,
            touch=touch,
        )
        return supply.supply(self._runtime, request)

    def cited(self, reply: str, context: Context, *, user: User = DEFAULT) -> list[Memory]:
        """The memories whose markers a reply cites, in its order. Their use is recorded.

        A marker that `context` did not hold is ignored, and so is a memory that was since forgotten.
        """
        from memline.context import supply

        return supply.cited(self._runtime, self._user(user), reply, context)

    def chat(
        self,
        *,
        user: User = DEFAULT,
        project: Id | None = None,
        client: "Anthropic | None" = None,
        system: str = "",
        conversation_id: Id | None = None,
        history: Iterable[Message | Mapping[str, Any]] = (),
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

        within("budget", budget, 0, MAX_TOKENS)
        name = None if conversation_id is None else as_id("conversation_id", conversation_id)
        messages = ChatMessages(self._user(user), project_id(project), name, history)
        context = partial(
            self.context,
            user=messages.user,
            project=messages.project,
            budget=budget,
            template=self._template(template),
            style=choice(Style, style),
            double_anchor=double_anchor,
        )
        return Chat(self._runtime, messages, client, system, context, budget)

    def memories(
        self,
        *,
        user: User = DEFAULT,
        project: Id | None = None,
        status: str | None = "active",
        types: Iterable[str] = (),
        tags: Iterable[str] = (),
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Memory]:
        """A user's memories, most recently said first. `status=None` gives every status.

        With a project, they are that project's and the user-wide ones.
        """
        within("limit", limit or 0, 0, LARGEST)
        within("offset", offset, 0, LARGEST)
        wanted = None if status is None else choice(Status, status)
        return lookup.listed(
            self._runtime, self._query("", user, project, types, tags), wanted, limit, offset
        )

    def browse(
        self,
        query: Question,
        *,
        user: User = DEFAULT,
        project: Id | None = None,
        status: str | None = "active",
        types: Iterable[str] = (),
        tags: Iterable[str] = (),
        exact_project: bool = False,
        pinned: bool | None = None,
        limit: int = 50,
        offset: int = 0,
    ) -> tuple[list[Memory], int]:
        """A page of the memories that match a query, of any status, and how many match in all.

        The query is words, a question or an id. `exact_project` leaves out the user-wide memories or, with
        no project, all the others.
        """
        within("limit", limit, 1, MAX_HITS)
        within("offset", offset, 0, LARGEST)
        asked, shown = self._query(query, user, project, types, tags), slice(offset, offset + limit)
        wanted = choice(Status, status) if status else None
        return lookup.browse(self._runtime, asked, wanted, shown, exact_project=exact_project, pinned=pinned)

    def get(self, memory_id: str, *, user: User = DEFAULT) -> Memory:
        """One memory, by its id or a unique start of it. Another user's is not found."""
        return lookup.get(self._runtime, self._user(user), memory_id)

    def history(self, memory_id: str, *, user: User = DEFAULT) -> list[Change]:
        """What has happened to a memory, oldest first."""
        return lookup.changes(self._runtime, self._user(user), memory_id)

    def changes(self, *, user: User = DEFAULT, after: int = 0, limit: int = 100) -> list[LoggedChange]:
        """What has happened to any of a user's memories, newest first.

        To learn all that a correction did, pass as `after` the newest `number` from before it.
        """
        within("after", after, 0, 2**63 - 1)
        within("limit", limit, 1, MAX_HITS)
        return lookup.changes_after(self._runtime, self._user(user), after, limit)

    def lineage(self, memory_id: str, *, user: User = DEFAULT) -> list[Memory]:
        """A memory with those that it replaced or was replaced by, and theirs, most recently said first."""
        return lookup.lineage(self._runtime, self._user(user), memory_id)

    # Projects

    def projects(self, *, user: User = DEFAULT) -> list[ProjectSummary]:
        """A user's projects, by name."""
        with self._runtime.database.read() as connection:
            return names.summaries(connection, self._user(user))

    def project_name(self, project: Id | None, *, user: User = DEFAULT) -> str | None:
        """The name of the project that a folder or a former name leads to. Every method accepts all three."""
        if (given := project_id(project)) is None:
            return None
        with self._runtime.database.read() as connection:
            return projects.look_up(connection, self._user(user), given).project

    def rename_project(self, project: Id, name: str, *, user: User = DEFAULT) -> None:
        """Give a project a name that is not in use. Its folders and its old name still lead to it."""
        rename(self._runtime, self._user(user), stored_id(project, "project"), stored_id(name, "name"))

    def merge_projects(self, project: Id, into: str, *, user: User = DEFAULT) -> str:
        """Move everything of a project into another, or to a new folder, for good. Returns the name left."""
        return merge(self._runtime, self._user(user), stored_id(project, "project"), stored_id(into, "into"))

    # History

    def search(
        self,
        query: Question,
        *,
        user: User = DEFAULT,
        project: Id | None = None,
        limit: int = 8,
        since: Time | None = None,
        until: Time | None = None,
        metadata: Mapping[str, Any] | None = None,
        keywords_only: bool = False,
    ) -> list[Excerpt]:
        """Excerpts of past conversations, from both sides, that bear on a question. Best first.

        With a project, they are from that project or from none. `since` and `until` are inclusive.
        With `metadata`, they are from conversations that have all of it. A period in the question, such
        as "last week", favours what was said then. `keywords_only` loads no model.
        """
        from memline.recall.history.search import search

        within("limit", limit, 1, MAX_RECALLED)
        asked = replace(self._query(query, user, project), limit=limit)
        among = conversations_with(self._runtime, asked.user, wanted_metadata(metadata))
        wanted = replace(bounds(self.settings, asked.project, since, until), conversations=among)
        found = search(self._runtime, asked, wanted, keywords_only=keywords_only)
        return attached(self._runtime, asked.user, marked(self._runtime, asked.user, found))

    def conversations(
        self,
        *,
        user: User = DEFAULT,
        project: Id | None = None,
        since: Time | None = None,
        until: Time | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[KeptConversation]:
        """The conversations that were going on in the period, newest first, each with its hand-off."""
        within("limit", limit or 0, 0, LARGEST)
        within("offset", offset, 0, LARGEST)
        wanted = bounds(self.settings, self.project_name(project, user=user), since, until)
        with self._runtime.database.read() as connection:
            found = listed_conversations(connection, self._user(user), wanted, limit=limit, offset=offset)
        return attached(self._runtime, self._user(user), found)

    def conversation(
        self,
        conversation_id: Id,
        *,
        user: User = DEFAULT,
        around: Id | None = None,
        before: int = 3,
        after: int = 3,
    ) -> Transcript:
        """The kept text of a conversation, by its id or a unique start of it.

        `around` is a message's id, as an excerpt gives it, and leaves that message with its neighbours.
        """
        within("before", before, 0, LARGEST)
        within("after", after, 0, LARGEST)
        name = stored_id(conversation_id, "conversation_id")
        around = None if around is None else stored_id(around, "around")
        with self._runtime.database.read() as connection:
            found = read_conversation(connection, self._user(user), name, around, before=before, after=after)
        return attached(self._runtime, self._user(user), [found])[0]

    # Correcting and reviewing

    def edit(
        self,
        memory_id: str,
        *,
        content: str | None = None,
        type: str | None = None,
        tags: Iterable[str] | None = None,
        reason: str | None = None,
        if_unchanged: Versions = (),
        user: User = DEFAULT,
    ) -> Memory:
        """Change a memory's text, type, tags or reason (`""` removes it).

        Only text that means something else counts as said now. It drops the old reason, and is
        compared with its neighbours, so it may supersede one or merge with one. If the
        judge is away, the edit stands and the comparison waits in the ledger.

        `if_unchanged` is the memory's `version` as you read it. Any other raises `ChangedError`.
        """
        if all(each is None for each in (content, type, tags, reason)):
            raise InvalidInputError("there is nothing to change; give new text, a type, tags or a reason")
        change = corrections.Amendment(
            content=None if content is None else statement(content),
            type=None if type is None else choice(MemoryType, type),
            tags=None if tags is None else given_tags(tags),
            reason=reason and reason.strip() and statement(reason),
        )
        return transactions.edit(self._runtime, self._user(user), memory_id, change, several(if_unchanged))

    def move(
        self, memory_ids: str | Iterable[str], *, project: Id | None, user: User = DEFAULT
    ) -> list[Memory]:
        """Put memories in a project or, with None, make them user-wide. If one id is unknown, none moves.

        They are compared with the memories there, as new ones are. What they superseded stays so.
        """
        return transactions.move(
            self._runtime, self._user(user), several(memory_ids), self._project_to_write(project, user)
        )

    def pin(self, memory_id: str, *, pinned: bool = True, user: User = DEFAULT) -> Memory:
        """Exempt a memory from expiry, downgrading and pruning. A later reversal still supersedes it."""
        return self._apply(user, partial(corrections.pin, pinned=bool(pinned)), [memory_id])

    def add_to_profile(self, memory_id: str, *, user: User = DEFAULT) -> Memory:
        """Have a memory come with every request, ahead of those that memline chose."""
        return self._apply(user, partial(corrections.set_in_profile, included=True), [memory_id])

    def remove_from_profile(self, memory_id: str, *, user: User = DEFAULT) -> Memory:
        """Keep a memory out of the profile. It is still recalled when it is relevant."""
        return self._apply(user, partial(corrections.set_in_profile, included=False), [memory_id])

    def promote(self, memory_id: str, *, if_unchanged: Versions = (), user: User = DEFAULT) -> Memory:
        """Make a temporary memory a decision, even one that has expired."""
        return self._apply(user, corrections.promote, [memory_id], if_unchanged)

    def restore(self, memory_id: str, *, if_unchanged: Versions = (), user: User = DEFAULT) -> Memory:
        """Make a superseded, retracted, expired or archived memory current, in place of any successor."""
        return transactions.restore(self._runtime, self._user(user), memory_id, several(if_unchanged))

    def merge(
        self, memory_id: str, other_id: str, *, if_unchanged: Versions = (), user: User = DEFAULT
    ) -> Memory:
        """Make two memories of one scope into one, in the first one's words. Both ids go on naming it."""
        return self._apply(user, corrections.merge, [memory_id, other_id], if_unchanged)

    def unmerge(self, memory_id: str, *, user: User = DEFAULT) -> list[Memory]:
        """Undo the merges into a memory, whoever made them, and return the memories that it was made of.

        The id of one that was merged in undoes that merge alone. A memory with no merge is parted from
        those that it refines or that refine it. No judge joins them again.
        """
        return transactions.unmerge(self._runtime, self._user(user), memory_id)

    def review_list(
        self, *, user: User = DEFAULT, project: Id | None = None, limit: int = 20, offset: int = 0
    ) -> list[ReviewItem]:
        """What a person should look at: retracted memories, unsure pairs, then doubtful and stale ones."""
        within("limit", limit, 1, MAX_HITS)
        within("offset", offset, 0, LARGEST)
        return review.items(self._runtime, *self._scope(user, project), slice(offset, offset + limit))

    def review_count(self, *, user: User = DEFAULT, project: Id | None = None) -> int:
        """How long the whole review list is."""
        return review.size(self._runtime, *self._scope(user, project))

    def confirm(self, memory_id: str, *, if_unchanged: Versions = (), user: User = DEFAULT) -> Memory:
        """Record that an active memory was reviewed and is still true. A doubtful one becomes recallable."""
        return self._apply(user, review.confirm, [memory_id], if_unchanged)

    def resolve_pair(
        self,
        memory_id: str,
        other_id: str,
        *,
        replaces: bool,
        keep_older: bool = False,
        if_unchanged: Versions = (),
        user: User = DEFAULT,
    ) -> None:
        """Say that the newer of two memories replaces the older, or that both are true.

        The ids come in either order. With `keep_older`, it is the older that replaces the newer.
        `if_unchanged` takes both versions. The pair is not asked about again.
        """
        winner = review.let_older_replace if keep_older else review.let_newer_replace
        answer, versions = winner if replaces else review.keep_both, several(if_unchanged)
        self._apply(
            user, review.if_unsettled(answer) if versions else answer, [memory_id, other_id], versions
        )

    # Forgetting

    def forget(
        self, memory_ids: str | Iterable[str], *, if_unchanged: Versions = (), user: User = DEFAULT
    ) -> "Erasure":
        """Erase memories for good. If one id is unknown, none is forgotten.

        Importing the same history again does not bring them back, and what they superseded stays so.
        """
        from memline.curation import erasure

        return erasure.memories(self._runtime, self._user(user), several(memory_ids), several(if_unchanged))

    def forget_conversation(self, conversation_id: Id, *, user: User = DEFAULT) -> "Erasure":
        """Erase what a conversation has said so far. A memory that was also said elsewhere keeps that."""
        from memline.curation import erasure

        return erasure.within(
            self._runtime, self._user(user), conversation_id=stored_id(conversation_id, "conversation_id")
        )

    def forget_project(self, project: Id, *, user: User = DEFAULT) -> "Erasure":
        """Erase a project's memories and documents, and whatever else was said in its conversations."""
        from memline.curation import erasure

        owner, name = self._scope(user, stored_id(project, "project"))
        return erasure.within(self._runtime, owner, project=name)

    def forget_user(self, user: User = DEFAULT) -> "Erasure":
        """Erase everything of one user's, their id and API keys included. Only hashes stay.

        If the store never held anything of theirs, the report's `found` is false.
        """
        from memline.curation import erasure

        return erasure.everything(self._runtime, self._user(user))

    # Entities and documents

    def add_entities(
        self,
        entities: Mapping[str, str] | Iterable[Sequence[str]],
        *,
        user: User = DEFAULT,
        project: Id | None = None,
    ) -> int:
        """Store names with their descriptions, all or none. Returns how many were new or changed.

        A name that is there already, in any case, gets the new description.
        """
        from memline.curation.references import add_entities

        pairs = entities.items() if isinstance(entities, Mapping) else entities
        return add_entities(self._runtime, self._user(user), self._project_to_write(project, user), pairs)

    def entities(self, *, user: User = DEFAULT, project: Id | None = None) -> list[Entity]:
        """A user's entities by name. With a project, they are that project's and the user-wide ones."""
        with self._runtime.database.read() as connection:
            return list(references.list_entities(connection, *self._scope(user, project)).values())

    def remove_entities(
        self, names: Iterable[str], *, user: User = DEFAULT, project: Id | None = None
    ) -> int:
        """Remove these entities of the project, or user-wide ones. If one is not there, none is removed."""
        from memline.curation.references import remove_entities

        return remove_entities(self._runtime, *self._scope(user, project), several(names))

    def add_document(
        self,
        name: str,
        text: str,
        *,
        user: User = DEFAULT,
        project: Id | None = None,
        markdown: bool = True,
    ) -> Document:
        """Digest a text into a summary, conclusions and passages. It replaces a document of that name.

        Adding the same text again costs no model call.
        """
        from memline.curation.references import add_document

        return add_document(
            self._runtime, self._user(user), self._project_to_write(project, user), name, text, markdown
        )

    def documents(self, *, user: User = DEFAULT, project: Id | None = None) -> list[Document]:
        """A user's documents, latest first. With a project, that project's and the user-wide ones."""
        with self._runtime.database.read() as connection:
            return references.list_documents(connection, *self._scope(user, project))

    def remove_document(self, name: str, *, user: User = DEFAULT, project: Id | None = None) -> None:
        """Remove a document of the project, or a user-wide one, with its conclusions and passages."""
        from memline.curation.references import remove_document

        remove_document(self._runtime, *self._scope(user, project), name)

    # Moving memories

    def export(
        self,
        file: File,
        *,
        format: str = "jsonl",
        user: User = DEFAULT,
        project: Id | None = None,
        all_users: bool = False,
    ) -> int:
        """Write memories of every status to a path or text stream, and return how many.

        `jsonl` is complete, and `load` reads it. `markdown` and `csv` are for people, and with a
        project hold its memories and the user-wide ones. A path is replaced whole or not at all.
        """
        form = choice(Format, format)
        if all_users and (user not in (DEFAULT, None) or form is not Format.JSONL):
            raise InvalidInputError("an export of all users is in jsonl, and names no user")
        return exports.export(
            self._runtime,
            file,
            form,
            None if all_users else self._user(user),
            project_id(project) if all_users else self.project_name(project, user=user),
        )

    def load(self, file: File) -> Loaded:
        """Load a `jsonl` export, from a path or text stream, into a store that has nothing of its users.

        A file that is cut off, changed or of another kind loads nothing.
        """
        return exports.load(self._runtime, file)

    def reembed(
        self, model: str, *, on_progress: Callable[[int, int], None] = lambda done, total: None
    ) -> int:
        """Move the whole store to another embedding model, and return how many vectors were replaced.

        The store works on the old model until one switch at the end, and an interrupted run resumes.
        This client follows the switch. Every other needs the `embedding_model` setting changed.
        """
        from memline.curation.reembed import reembed, reembed_history

        if not model.strip():
            raise InvalidInputError("name a sentence-transformers model, such as all-MiniLM-L6-v2")
        runtime, model = self._runtime, full_model_name(model.strip())
        replaced = reembed(runtime.open_database(), runtime.load_embedder(model), on_progress)
        runtime.follow_embedding_model(model)
        return replaced + reembed_history(runtime, on_progress)

    # Running the pipeline

    def status(self, *, user: Id | None = None) -> Report:
        """Events and memories of one user or, by default, of all. Spend and health are the store's."""
        return status.report(self._runtime, self._one_or_all(user))

    def pauses(self) -> list[str]:
        """Why pending events are waiting on a service, such as a rejected key or the daily limit."""
        return status.pause_reasons(self._runtime)

    def resume(self) -> None:
        """End every wait, once its cause is mended. Failed events stay failed."""
        requeue.end_waits(self._runtime)

    def event(self, event_id: int, *, user: Id | None = None) -> EventState:
        """How far an event has come. With `user`, another user's event is not found."""
        return requeue.event(self._runtime, self._one_or_all(user), event_id)

    def events(
        self, *, user: Id | None = None, state: str | None = None, limit: int = 100
    ) -> list[EventState]:
        """The newest events of one user or, by default, of all."""
        within("limit", limit, 1, MAX_HITS)
        return requeue.events(
            self._runtime, self._one_or_all(user), choice(State, state) if state else None, limit
        )

    def retry(self, event_ids: Iterable[int] | None = None, *, user: Id | None = None) -> int:
        """Queue failed events again, and return how many. With no ids or user, also end every wait."""
        return requeue.failed(self._runtime, self._one_or_all(user), event_ids)

    def dismiss(self, event_ids: Iterable[int] | None = None, *, user: Id | None = None) -> int:
        """Remove the record of events that were refused at intake, by default all, and return how many."""
        return requeue.dismiss(self._runtime, self._one_or_all(user), event_ids)

    def maintain(self, now: Time | None = None, *, dry_run: bool = False) -> Maintenance:
        """Run every lifecycle rule once, for all users, as if the time were `now`.

        A job that fails does not stop the others or raise: see the report's `errors`. With Claude,
        summaries cost money.
        """
        from memline.lifecycle import rounds

        return rounds.run_all(self._runtime, None if now is None else parse_time(now), dry_run=dry_run)

    def maintain_due(self, *, paid: bool = False) -> Maintenance:
        """Run the jobs whose interval has passed. It is one query when none has, so call it freely.

        Summaries by Claude are written only with `paid`.
        """
        from memline.lifecycle import rounds

        return rounds.run_due(self._runtime, paid=paid)

    # Keys to the HTTP server

    def create_key(self, *, user: Id | None = None, service: bool = False, name: str | None = None) -> str:
        """A key to one user's memories or, with `service`, to everyone's. Only its hash is stored."""
        if service == (user is not None):
            raise InvalidInputError("a key is either for one user or for a service; give one of the two")
        owner = None if service else self._user(user)
        label = clip(storable(name), _KEY_NAME_LENGTH) if name else None
        with self._runtime.database.write(durable=True) as connection:
            return keys.add(connection, owner, label, self._runtime.clock())

    def keys(self, *, user: Id | None = None) -> list[Key]:
        """The keys of one user or, by default, all of them, oldest first. Revoked ones are included."""
        with self._runtime.database.read() as connection:
            return keys.listed(connection, self._one_or_all(user))

    def revoke_key(self, key: str) -> Key:
        """End a key, given whole or by its id, and every sign-in that was made with it."""
        with self._runtime.database.write(durable=True) as connection:
            revoked = keys.revoke(connection, keys.id_of(storable(key.strip())), self._runtime.clock())
        if revoked is None:
            raise NotFoundError("there is no such key; `memline keys list` shows their ids")
        return revoked

    def _wake(self) -> None:
        if self._in_background:
            self.admin.background.start()
        self.admin.background.wake()

    def _user(self, user: User) -> str:
        return user_id(self.settings, user)

    def _scope(self, user: User, project: Id | None) -> tuple[str, str | None]:
        return self._user(user), self.project_name(project, user=user)

    def _apply(
        self, user: User, change: Callable[..., object], ids: list[str], versions: Versions = ()
    ) -> Memory:
        return transactions.apply(self._runtime, self._user(user), change, *ids, versions=several(versions))

    def _project_to_write(self, project: Id | None, user: User) -> str | None:
        return (given := project_id(project)) and projects.learn(self._runtime, self._user(user), given)

    def _one_or_all(self, user: Id | None) -> str | None:
        return None if user is None else self._user(user)

    def _query(
        self,
        text: object,
        user: User,
        project: Id | None,
        types: Iterable[str] = (),
        tags: Iterable[str] = (),
    ) -> Query:
        return Query(
            text=shortened(query_text(text), MAX_QUERY_CHARACTERS).strip(),
            user=self._user(user),
            project=self.project_name(project, user=user),
            now=self._runtime.clock(),
            timezone=self.settings.timezone,
            min_confidence=self.settings.min_confidence,
            types=frozenset(choice(MemoryType, each) for each in several(types)),
            tags=frozenset(normalise_tags(several(tags))),
        )

    def _template(self, name: str | None) -> str | None:
        name = self.settings.context_template if name is None else name
        known = [*self.settings.context_templates, AUTO]
        if name and name not in known:
            raise InvalidInputError(f"there is no template {name[:40]!r}; use one of: {', '.join(known)}")
        return name or None
