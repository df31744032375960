"""The fake is only worth testing against if it is as strict as the service."""

import socket
from urllib.parse import urlsplit

import anthropic
import pytest

from memline.backends.claude.connection import claude_connection
from memline.backends.claude.failures import translated
from memline.errors import UnavailableError

CHAT = {"model": "claude-haiku-5-5", "max_tokens": 100, "messages": [{"role": "user", "content": "Hi"}]}


@pytest.fixture
def client(fake, settings):
    connection = claude_connection(settings)
    yield connection.client()  # noqa: PT022 - the connection must outlive the test


def with_schema(schema):
    closed = {"type": "object", "properties": {"inner": schema}, "additionalProperties": False}
    return {"output_config": {"format": {"type": "json_schema", "schema": closed}}}


@pytest.mark.parametrize(
    "change",
    [
        {"temperature": 0},
        {"top_p": 1},
        {"top_k": 1},
        {"max_tokens": None},
        {"messages": []},
        {"messages": [{"role": "user", "content": ""}]},
        {"messages": [*CHAT["messages"], {"role": "assistant", "content": "{"}]},
        {"messages": [{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "none"}]}]},
        with_schema({"type": "number", "maximum": 1}),
        with_schema({"oneOf": []}),
        with_schema({"type": "array", "items": {"type": "object"}}),
    ],
)
def test_it_rejects_what_the_service_rejects(client, change):
    with pytest.raises(anthropic.BadRequestError):
        client.messages.create(**CHAT, extra_body=change)


def test_it_rejects_a_wrong_key_an_unknown_model_and_a_bad_custom_id(client):
    with pytest.raises(anthropic.AuthenticationError):
        client.with_options(api_key="wrong").messages.create(**CHAT)
    with pytest.raises(anthropic.NotFoundError):
        client.messages.create(**CHAT | {"model": "claude-typo"})
    with pytest.raises(anthropic.BadRequestError):
        client.messages.batches.create(requests=[{"custom_id": "a b", "params": CHAT}])


def test_it_streams_text_and_tool_use(fake, client):
    fake.reply = lambda body: [
        {"type": "text", "text": "Let me look that up."},
        {"type": "tool_use", "name": "search_memory", "input": {"query": "数据库"}},
    ]
    with client.messages.stream(**CHAT) as stream:
        pieces = list(stream.text_stream)
        message = stream.get_final_message()

    assert len(pieces) > 1
    assert "".join(pieces) == "Let me look that up."
    assert (message.stop_reason, message.content[1].input) == ("tool_use", {"query": "数据库"})


def test_an_error_inside_a_stream_is_translated_like_any_other(fake, client):
    fake.fail_next("stream_error")
    with pytest.raises(UnavailableError, match="overloaded"), translated(CHAT["model"]):
        list(client.messages.create(**CHAT, stream=True))


def test_it_counts_tokens_as_it_charges_them(client):
    counted = client.messages.count_tokens(model=CHAT["model"], messages=CHAT["messages"])
    assert counted.input_tokens == client.messages.create(**CHAT).usage.input_tokens


def test_a_client_that_dies_mid_request_leaves_no_trace(fake, client, capfd):
    address = urlsplit(fake.url)
    with socket.create_connection((address.hostname, address.port)) as dying:
        dying.sendall(b'POST /v1/messages HTTP/1.1\r\ncontent-length: 99\r\n\r\n{"model"')
        dying.shutdown(socket.SHUT_WR)
        assert dying.recv(1) == b""

    assert client.messages.create(**CHAT).content[0].text == "Noted."
    assert len(fake.requests) == 1
    assert capfd.readouterr().err == ""
