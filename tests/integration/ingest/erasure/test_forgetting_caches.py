"""No cache in the process, ours or a library's, keeps a forgotten sentence.

Each test has a word of its own, spelled backwards so that this file's constants do not hold it.
"""

import gc

from memline.domain.work import Stage, Work
from tests.support.chats import chat, ingest
from tests.support.inside import advance_to
from tests.support.servers import sqlite_only


def texts_in_this_process():
    """The collector tracks no strings, nor tuples and dicts of nothing else, and it skips a dict's keys."""
    holders = gc.get_objects()
    while holders:
        keys = [key for each in holders if issubclass(type(each), dict) for key in dict.copy(each)]
        held = gc.get_referents(*holders) + keys
        yield from (each for each in held if type(each) is str)
        holders = [each for each in held if type(each) in (tuple, dict) and not gc.is_tracked(each)]


def held_with(word):
    gc.collect()
    return [text for text in texts_in_this_process() if word in text and text != word]


def forget_word(memline, word):
    memline.forget([each.id for each in memline.memories(status=None) if word in each.content])


def test_no_cache_keeps_a_forgotten_sentence(keyless):
    word = "enizaporolhc"[::-1]
    ingest(keyless, chat(f"I take {word} every night."), chat("I take vitamins every day.", id="c2"))
    for ask in (keyless.recall, keyless.search):
        ask(f"I take {word} every night.")
    assert held_with(word)

    forget_word(keyless, word)

    assert held_with(word) == []


@sqlite_only
def test_a_sentence_does_not_stay_behind_in_a_compiled_statement(memline, claude):
    """Forgetting one thing writes back the rest of a waiting event, and that is then forgotten too."""
    word = "enipaitexolf"[::-1]
    first = memline.remember("My bicycle is green.", at="2026-02-01")
    memline.publish(chat("My bicycle is green.", f"I take {word} every night."))
    advance_to(memline, Stage.EMBED)
    memline.forget(first.id)
    memline.drain()
    claude.requests.clear()

    forget_word(memline, word)

    assert held_with(word) == []


def test_reading_waiting_work_leaves_no_text_with_the_parser():
    """Its cache is out of the collector's sight, but shows by giving the same object twice."""
    first, second = (Work.model_validate_json('{"edited": ["A short sentence."]}') for _ in range(2))
    assert first.edited[0] is not second.edited[0]
