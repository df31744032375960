"""What history keeps of a conversation, and how it is read back."""

import pytest

from memline import InvalidInputError, NotFoundError
from tests.support.chats import everything_stored, kept, talk

QUESTION = "Why does the upload test hang?"
CAUSE = "The mock socket was never closed, so `UploadClient` waited forever."


def test_both_sides_are_found_as_soon_as_they_are_published(memline, claude):
    memline.publish(talk(QUESTION, CAUSE, project="shop", title="Hanging upload"))

    [found, *_] = memline.search("which socket was never closed?")

    assert (found.text, found.role, found.message_id) == (CAUSE, "assistant", "m1")
    assert (found.conversation_id, found.project, found.title) == ("c1", "shop", "Hanging upload")
    assert found.said_at.isoformat() == "2026-03-01T10:00:00+00:00"
    assert memline.search("upload test hang")[0].text == QUESTION
    assert memline.search("socket", user="another") == memline.search("socket", project="blog") == []


def test_a_conversation_grows_and_is_edited_in_place(memline):
    memline.publish(talk(QUESTION))
    memline.publish(talk(QUESTION, "Looking into the proxy."))
    assert kept(memline) == [QUESTION, "Looking into the proxy."]

    memline.publish(talk(QUESTION, CAUSE))
    before = everything_stored(memline)
    memline.publish(talk(QUESTION, CAUSE))
    memline.publish(talk(QUESTION, "Looking into the proxy."))

    assert kept(memline) == [QUESTION, CAUSE]
    assert everything_stored(memline) == before
    assert "proxy" not in before


def test_conversations_are_listed_by_period_and_read_around_a_message(memline):
    memline.publish(talk(*(f"Step {n}." for n in range(10)), id="long-one", at="2026-03-01T23:30:00Z"))
    memline.publish(talk("Hello.", id="long-two", at="2026-03-05T10:00:00Z", project="shop"))

    def listed(**bounds):
        return [each.conversation_id for each in memline.conversations(**bounds)]

    assert listed() == ["long-two", "long-one"]
    assert listed(until="2026-03-01") == listed(limit=1, offset=1) == ["long-one"]
    assert listed(since="2026-03-02") == listed(project="shop") == ["long-two"]
    part = memline.conversation("long-o", around="m5", before=1, after=2)
    assert ([each.message_id for each in part.messages], part.earlier, part.later) == (
        ["m4", "m5", "m6", "m7"],
        4,
        2,
    )
    with pytest.raises(InvalidInputError, match="several"):
        memline.conversation("long")
    with pytest.raises(NotFoundError):
        memline.conversation("long-one", user="another")
    with pytest.raises(NotFoundError):
        memline.conversation("long-one", around="m99")
