"""Every argument of every method is tried with values of the wrong kind, so a new one cannot be missed."""

import inspect
import io

import pytest

from memline import Context, InvalidInputError, Memline
from tests.support.chats import chat, everything_stored, ingest

# Any value counts as true or false, and the others are the caller's own objects.
UNCHECKED = {"self", "confirm", "on_progress", "client", "stream", "context"}


def test_a_wrong_kind_of_argument_is_named_and_changes_nothing(claude, clock, open_memline, tmp_path):
    memline = open_memline(clock=clock)
    ingest(memline, chat("Our depot is in Zanzibar.", "I like green tea.", project="shop"))
    first, second = (each.id for each in memline.memories())
    good = {
        **dict.fromkeys(("query", "text", "name", "reply", "key", "model", "into"), "Zanzibar"),
        **{"memory_id": first, "memory_ids": [first], "other_id": second, "replaces": True, "event_id": 1},
        **{"event": chat("Hello."), "conversation_id": "c1", "project": "shop", "context": Context()},
        **{"paths": tmp_path, "file": io.StringIO(), "stream": io.BytesIO()},
        **{"entities": {"a": "b"}, "names": ["a"]},
    }
    before, wrong = everything_stored(memline), []
    for method, function in inspect.getmembers(Memline, inspect.isfunction):
        parameters = {} if method[0] == "_" else inspect.signature(function).parameters
        needed = {n: good[n] for n, each in parameters.items() if each.default is each.empty and n != "self"}
        for name in parameters.keys() - UNCHECKED:
            if parameters[name].annotation in (bool, bool | None):
                continue
            for bad in (object(), [object()]):
                with pytest.raises(Exception) as raised:  # noqa: PT011 - every wrong kind is listed below
                    function(memline, **needed | {name: bad})
                if raised.type is not InvalidInputError or name not in str(raised.value):
                    wrong.append(f"{method}({name}): {raised.value!r}"[:150])
    assert wrong == []
    assert everything_stored(memline) == before
