"""What applications really hold: UUIDs, the SDKs' objects and content blocks."""

import io
from uuid import UUID

import pytest
from anthropic.types import Message, TextBlock, ToolUseBlock, Usage
from openai.types.chat import ChatCompletion, ChatCompletionMessage
from openai.types.responses import (
    Response,
    ResponseFunctionToolCall,
    ResponseOutputMessage,
    ResponseOutputText,
    ResponseReasoningItem,
)

from memline import InvalidInputError
from tests.support.chats import chat, contents, ingest, kept

FACT, REPLY = "Our depot is in Zanzibar.", "That is a fine place."
ID = UUID(int=7)
BLOCKS = [
    TextBlock(type="text", text=REPLY),
    ToolUseBlock(type="tool_use", id="t1", name="look", input={"q": "x"}),
]
COMPLETION = ChatCompletionMessage(role="assistant", content=REPLY)
ITEMS = [
    ResponseReasoningItem(
        type="reasoning", id="rs_1", summary=[{"type": "summary_text", "text": "Thinking."}]
    ),
    ResponseFunctionToolCall(type="function_call", call_id="c", name="look", arguments="{}"),
    ResponseOutputMessage(
        type="message",
        id="msg_1",
        role="assistant",
        status="completed",
        content=[ResponseOutputText(type="output_text", text=REPLY, annotations=[])],
    ),
]
REPLIES = {
    "anthropic message": [
        Message(
            id="msg_1",
            type="message",
            role="assistant",
            model="m",
            content=BLOCKS,
            usage=Usage(input_tokens=1, output_tokens=1),
        )
    ],
    "anthropic blocks": [{"role": "assistant", "content": BLOCKS}],
    "openai message": [ChatCompletionMessage(role="assistant", refusal="No."), COMPLETION],
    "openai completion": [
        ChatCompletion(
            id="c",
            object="chat.completion",
            created=1,
            model="m",
            choices=[{"index": 0, "finish_reason": "stop", "message": COMPLETION}],
        )
    ],
    "responses items": [{"type": "function_call_output", "call_id": "c", "output": "Tool output."}, *ITEMS],
    "response": [Response.model_construct(id="r", object="response", output=ITEMS)],
}


@pytest.fixture
def memline(claude, clock, open_memline):
    return open_memline(clock=clock)


def test_each_kind_of_reply_is_kept_as_its_words(memline):
    for name, replies in REPLIES.items():
        memline.publish({"conversation_id": name, "messages": ({"role": "user", "content": FACT}, *replies)})
    assert {name: kept(memline, name) for name in REPLIES} == {name: [FACT, REPLY] for name in REPLIES}


def test_an_item_of_no_known_kind_is_refused_and_not_dropped(memline):
    with pytest.raises(InvalidInputError, match=r"messages\[0\].role"):
        memline.publish({"messages": [{"type": "note", "content": FACT}]})


def test_uuids_name_users_projects_conversations_and_messages(memline):
    message = {"id": ID, "role": "user", "content": FACT}
    memline.publish({"conversation_id": ID, "project": ID, "messages": [message]}, user=ID)
    memline.drain()
    assert contents(memline.memories(user=str(ID), project=ID)) == [FACT]
    assert kept(memline, ID, user=ID, around=ID) == [FACT]
    assert memline.forget_conversation(ID, user=ID).memories == 1


@pytest.mark.parametrize("user", ["bob", None])
def test_an_event_is_not_published_for_a_user_other_than_its_own(memline, user):
    with pytest.raises(InvalidInputError, match="user"):
        memline.publish(chat(FACT, user="alice"), user=user)


@pytest.mark.parametrize("user", ["ana", 42, UUID(int=7)])
def test_an_export_that_names_a_user_never_holds_everyone(open_memline, user):
    with pytest.raises(InvalidInputError, match="names no user"):
        open_memline().export(io.StringIO(), user=user, all_users=True)


@pytest.mark.parametrize("user", [42, UUID(int=7)])
def test_keys_and_events_take_a_user_as_the_other_methods_do(open_memline, user):
    memline = open_memline()
    memline.create_key(user=user)
    memline.publish(chat("I like green tea."), user=user)

    assert [each.user for each in (*memline.keys(user=user), *memline.events(user=user))] == [str(user)] * 2


@pytest.mark.parametrize("entities", [["ab"], [("Kestrel",)], {"Kestrel": None}])
def test_an_entity_that_is_no_pair_of_strings_is_refused(open_memline, entities):
    with pytest.raises(InvalidInputError, match="entity 1: give a name"):
        open_memline().add_entities(entities)


def test_a_question_may_be_blocks_or_a_whole_message(memline):
    ingest(memline, chat(FACT))
    blocks = [{"type": "image", "source": {}}, TextBlock(type="text", text="Where is our depot?")]
    for question in (blocks, {"role": "user", "content": blocks}):
        assert contents(memline.recall(question)) == [FACT]
        assert FACT in memline.context(question).system
        assert memline.search(question)[0].text == FACT
