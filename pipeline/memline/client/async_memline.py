"""`AsyncMemline`: the methods of `Memline`, each run on a thread so that the event loop never waits."""

import asyncio
import contextvars
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar

from memline.client.memline import Memline
from memline.config.settings import Settings
from memline.domain.events import Message

if TYPE_CHECKING:
    from memline.chat.loop import Chat, ChatReply

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Its own, because the loop's few default threads also look up host names for the application.
_THREADS = ThreadPoolExecutor(32, thread_name_prefix="memline")


async def _on_a_thread(call: Callable[[], Result]) -> Result:
    return await asyncio.get_running_loop().run_in_executor(_THREADS, contextvars.copy_context().run, call)


def _awaited(
    method: Callable[Concatenate[Memline, Arguments], Result],
) -> Callable[Concatenate["AsyncMemline", Arguments], Coroutine[Any, Any, Result]]:
    @wraps(method)
    async def call(self: "AsyncMemline", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return await _on_a_thread(partial(method, self.sync, *args, **kwargs))

    return call


def _handed_to(loop: asyncio.AbstractEventLoop, callback: Callable[[str], object]) -> Callable[[str], object]:
    return lambda text: loop.call_soon_threadsafe(callback, text)


class AsyncChat:
    """A `Chat` whose `send` and `close` are awaited. Its callbacks are called on the event loop."""

    def __init__(self, chat: "Chat") -> None:
        self._chat = chat
        self.conversation_id = chat.conversation_id

    @property
    def messages(self) -> list[Message]:
        return self._chat.messages

    async def send(self, text: str, **callbacks: Callable[[str], object]) -> "ChatReply":
        loop = asyncio.get_running_loop()
        on_the_loop = {name: _handed_to(loop, callback) for name, callback in callbacks.items()}
        return await _on_a_thread(partial(self._chat.send, text, **on_the_loop))

    async def close(self) -> None:
        await _on_a_thread(self._chat.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class AsyncMemline:
    """`Memline` for asyncio. It takes the same arguments, and `background` is on unless you turn it off.

    A call that is cancelled is no longer waited for, but runs to its end.
    """

    def __init__(self, *, background: bool = True, **options: Any) -> None:
        self.sync = Memline(background=background, **options)
        """The same memory, for code that is not async."""

    @property
    def settings(self) -> Settings:
        return self.sync.settings

    async def __aenter__(self) -> Self:
        await _on_a_thread(self.sync.__enter__)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def chat(self, **options: Any) -> AsyncChat:
        """As `Memline.chat`."""
        return AsyncChat(await _on_a_thread(partial(self.sync.chat, **options)))

    close = _awaited(Memline.close)
    publish = _awaited(Memline.publish)
    publish_file = _awaited(Memline.publish_file)
    drain = _awaited(Memline.drain)
    remember = _awaited(Memline.remember)
    backfill = _awaited(Memline.backfill)
    collect_batches = _awaited(Memline.collect_batches)
    recall = _awaited(Memline.recall)
    profile = _awaited(Memline.profile)
    context = _awaited(Memline.context)
    cited = _awaited(Memline.cited)
    memories = _awaited(Memline.memories)
    browse = _awaited(Memline.browse)
    get = _awaited(Memline.get)
    history = _awaited(Memline.history)
    changes = _awaited(Memline.changes)
    lineage = _awaited(Memline.lineage)
    projects = _awaited(Memline.projects)
    project_name = _awaited(Memline.project_name)
    rename_project = _awaited(Memline.rename_project)
    merge_projects = _awaited(Memline.merge_projects)
    search = _awaited(Memline.search)
    conversations = _awaited(Memline.conversations)
    conversation = _awaited(Memline.conversation)
    edit = _awaited(Memline.edit)
    move = _awaited(Memline.move)
    pin = _awaited(Memline.pin)
    add_to_profile = _awaited(Memline.add_to_profile)
    remove_from_profile = _awaited(Memline.remove_from_profile)
    promote = _awaited(Memline.promote)
    restore = _awaited(Memline.restore)
    merge = _awaited(Memline.merge)
    unmerge = _awaited(Memline.unmerge)
    review_list = _awaited(Memline.review_list)
    review_count = _awaited(Memline.review_count)
    confirm = _awaited(Memline.confirm)
    resolve_pair = _awaited(Memline.resolve_pair)
    forget = _awaited(Memline.forget)
    forget_conversation = _awaited(Memline.forget_conversation)
    forget_project = _awaited(Memline.forget_project)
    forget_user = _awaited(Memline.forget_user)
    add_entities = _awaited(Memline.add_entities)
    entities = _awaited(Memline.entities)
    remove_entities = _awaited(Memline.remove_entities)
    add_document = _awaited(Memline.add_document)
    documents = _awaited(Memline.documents)
    remove_document = _awaited(Memline.remove_document)
    export = _awaited(Memline.export)
    load = _awaited(Memline.load)
    reembed = _awaited(Memline.reembed)
    status = _awaited(Memline.status)
    pauses = _awaited(Memline.pauses)
    resume = _awaited(Memline.resume)
    event = _awaited(Memline.event)
    events = _awaited(Memline.events)
    retry = _awaited(Memline.retry)
    dismiss = _awaited(Memline.dismiss)
    maintain = _awaited(Memline.maintain)
    maintain_due = _awaited(Memline.maintain_due)
    create_key = _awaited(Memline.create_key)
    keys = _awaited(Memline.keys)
    revoke_key = _awaited(Memline.revoke_key)
