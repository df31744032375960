"""What an application attaches to a conversation."""

import io
import json

import pytest

from memline import InvalidInputError
from tests.support.chats import chat, contents, everything_stored, ingest

WEB, PHONE = "Our depot is in Zanzibar.", "Our second depot is in Tromsø."
TAGGED = {"channel": "web", "ticket": 17, "labels": ["a", "b"], "vip": True}


@pytest.fixture
def filled(memline):
    ingest(
        memline, chat(WEB, metadata=TAGGED), chat(PHONE, id="c2", metadata={"channel": "phone", "vip": True})
    )
    return memline


@pytest.fixture
def light(claude, clock, open_memline):
    return open_memline(clock=clock)


def test_it_comes_back_with_sources_excerpts_and_conversations(filled):
    [hit, *_] = filled.recall("Zanzibar")
    found = [
        hit.memory.sources[0],
        filled.get(hit.memory.id).sources[0],
        next(each for each in filled.memories() if each.content == WEB).sources[0],
        filled.search("Zanzibar")[0],
        filled.conversation("c1"),
        next(each for each in filled.conversations() if each.conversation_id == "c1"),
    ]
    assert [each.metadata for each in found] == [TAGGED] * len(found)


def test_recall_and_search_keep_to_conversations_that_have_every_value(filled):
    for wanted, texts in [
        ({"channel": "phone"}, {PHONE}),
        ({"vip": True}, {WEB, PHONE}),
        ({"vip": True, "ticket": 17}, {WEB}),
        ({"channel": "phone", "ticket": 17}, set()),
        ({"ticket": "17"}, set()),
    ]:
        assert set(contents(filled.recall("Where is our depot?", metadata=wanted))) == texts
        assert {each.text for each in filled.search("depot", metadata=wanted)} == texts


def test_a_later_event_changes_only_the_keys_that_it_gives(light):
    ingest(light, chat(WEB, metadata=TAGGED), chat(WEB, metadata={"ticket": 18}))
    assert light.conversation("c1").metadata == TAGGED | {"ticket": 18}


def test_secrets_are_redacted_and_can_still_be_filtered_on(light):
    secret = {"password": "Tulips42x", "db": {"url": "postgres://app:Tulips43x@db/app"}}
    ingest(light, chat(WEB, metadata=secret))
    assert "Tulips4" not in everything_stored(light)
    assert light.recall("Zanzibar", metadata={"password": "Tulips42x"})
    assert not light.recall("Zanzibar", metadata={"password": "Another1x"})


def test_it_goes_with_its_conversation_and_a_second_import_does_not_bring_it_back(light):
    event = chat(WEB, metadata={"address": "12 Quince Lane"})
    ingest(light, event)
    light.forget_conversation("c1")
    ingest(light, event)
    assert "Quince" not in everything_stored(light)


def test_it_survives_backfill_export_and_import(light, open_memline, tmp_path):
    (file := tmp_path / "log.jsonl").write_text(json.dumps(chat(WEB, metadata=TAGGED)), "utf-8")
    light.backfill(file)
    light.export(export := io.StringIO())
    other = open_memline(home=tmp_path / "other")
    other.load(io.StringIO(export.getvalue()))
    assert other.recall("Zanzibar", metadata={"ticket": 17})[0].memory.sources[0].metadata == TAGGED


@pytest.mark.parametrize(
    "metadata",
    [
        "text",
        {"a": "x" * 20_000},
        dict.fromkeys(map(str, range(65)), 1),
        {"a": float("nan")},
        {"a": object()},
    ],
)
def test_what_cannot_be_kept_is_refused(light, metadata):
    with pytest.raises(InvalidInputError, match="metadata"):
        light.publish(chat(WEB, metadata=metadata))
