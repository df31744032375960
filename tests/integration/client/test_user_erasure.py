"""A deletion request leaves no trace of who made it."""

import pytest

from memline import NotFoundError
from tests.support.chats import chat, contents, everything_stored, ingest

USER = "quentin@example.org"
EVENT = chat("Our depot is in Zanzibar.", user=USER, metadata={"user_id": USER})


@pytest.fixture
def erased(memline):
    ingest(memline, EVENT)
    memline.create_key(user=USER)
    assert memline.forget_user(USER).found
    return memline


def test_the_id_is_in_no_table_even_after_a_second_import(erased):
    ingest(erased, EVENT)
    assert "quentin" not in everything_stored(erased)
    assert erased.memories(user=USER) == erased.conversations(user=USER) == []


def test_a_later_request_to_forget_a_conversation_does_not_bring_the_id_back(erased):
    with pytest.raises(NotFoundError):
        erased.forget_conversation("c1", user=USER)
    assert "quentin" not in everything_stored(erased)


def test_someone_who_comes_back_starts_afresh_and_can_be_erased_again(erased):
    ingest(erased, chat("I like green tea.", id="c2", user=USER), EVENT)
    assert contents(erased.memories(user=USER)) == ["I like green tea."]
    erased.forget_user(USER)
    assert "quentin" not in everything_stored(erased)


def test_erasing_someone_who_never_chatted_succeeds_and_stores_nothing(memline):
    before = everything_stored(memline)
    assert not memline.forget_user(USER).found
    assert everything_stored(memline) == before
