import pytest

from memline.errors import InvalidInputError
from tests.support.chats import chat

CALLS = [
    lambda memline: memline.memories(user=None),
    lambda memline: memline.context("bees", user=None, keywords_only=True),
    lambda memline: memline.entities(user=None),
    lambda memline: memline.publish(chat("I keep bees.", user=None)),
]


@pytest.mark.parametrize("call", CALLS)
def test_an_explicit_none_is_refused_when_no_user_is_configured(keyless, call):
    with pytest.raises(InvalidInputError, match="no user is configured"):
        call(keyless)


def test_an_explicit_none_means_the_user_that_the_client_was_given(open_memline):
    memline = open_memline(user="ada", extractor="local")
    memline.publish(chat("I keep bees.", user=None))
    assert [event.user for event in memline.events()] == ["ada"]


@pytest.mark.parametrize(
    "event",
    [
        chat("I keep bees.", customer_id=7),
        chat("I keep bees.", metadata={"user_id": "ada"}),
        {"messages": [{"role": "user", "content": "I keep bees.", "user": "ada"}]},
        {"user": "bob", "messages": [{"role": "user", "content": "I keep bees.", "user": "ada"}]},
    ],
)
def test_an_event_that_names_its_user_elsewhere_is_refused(keyless, event):
    with pytest.raises(InvalidInputError, match="user"):
        keyless.publish(event)
