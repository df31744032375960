"""`AsyncMemline`, and processing in the application's own process."""

import asyncio
import inspect
import threading

import pytest

from memline import AsyncMemline, Memline, NotFoundError
from tests.support.chats import chat, contents
from tests.support.servers import eventually

FACT = "Our depot is in Zanzibar."


def public_methods(kind):
    return {name for name, _ in inspect.getmembers(kind, inspect.isfunction) if name[0] != "_"}


def test_it_has_every_method_as_a_coroutine():
    assert public_methods(AsyncMemline) == public_methods(Memline)
    assert all(inspect.iscoroutinefunction(getattr(AsyncMemline, name)) for name in public_methods(Memline))


def test_the_loop_runs_while_a_call_waits_for_the_model(claude, open_memline):
    asked, loop_ran = threading.Event(), threading.Event()
    claude.extract = lambda turns: asked.set() or ([{"content": FACT}] if loop_ran.wait(60) else [])

    async def story():
        async with AsyncMemline(background=False) as memline:
            await memline.publish(chat(FACT))
            draining = asyncio.create_task(memline.drain())
            while not asked.is_set():
                await asyncio.sleep(0.01)
            loop_ran.set()
            await draining
            return await memline.memories()

    assert contents(asyncio.run(story())) == [FACT]


def test_errors_arrive_as_they_are():
    async def story():
        async with AsyncMemline(background=False) as memline:
            await memline.get("abcd")

    with pytest.raises(NotFoundError):
        asyncio.run(story())


def test_a_chat_streams_its_reply_on_the_loop(claude, open_memline):
    pieces = []

    async def story():
        async with AsyncMemline(background=False) as memline, await memline.chat() as conversation:
            await conversation.send(
                "Hello", on_text=lambda piece: pieces.append((piece, threading.get_ident()))
            )

    asyncio.run(story())
    assert "".join(piece for piece, _ in pieces) == "Noted."
    assert {thread for _, thread in pieces} == {threading.get_ident()}


def test_background_work_needs_no_drain_and_ends_with_the_client(claude, open_memline):
    memline = open_memline(background=True)
    memline.publish(chat(FACT))
    assert contents(eventually(memline.memories)) == [FACT]
    memline.close()
    assert "memline" not in [thread.name for thread in threading.enumerate()]


def test_background_work_finishes_what_an_earlier_process_left(claude, open_memline):
    open_memline().publish(chat(FACT))
    with open_memline(background=True) as memline:
        assert contents(eventually(memline.memories)) == [FACT]


def test_events_that_nobody_works_on_turn_health_red_although_remember_is_used(claude, clock, open_memline):
    memline = open_memline(clock=clock)
    memline.publish(chat(FACT))
    clock.advance(seconds=memline.settings.stall_seconds + 1)
    memline.remember("I like tea.")
    assert "background=True" in memline.status().problems[0]
