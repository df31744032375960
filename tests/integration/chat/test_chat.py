import json
import runpy
import threading
from pathlib import Path

import anthropic
import pytest

from memline import InvalidInputError, MemlineError
from memline.chat import messages
from memline.store import spend
from memline.store.operations import calibration
from memline.text import injected
from memline.text.tokens import estimate_tokens
from tests.support.chats import contents, same_start_replaces
from tests.support.fake_claude import ApiError
from tests.support.inside import next_event, reading

MAIN, FALLBACK = "claude-sonnet-5-6", "claude-haiku-5-5"
POSTGRES = "Our orders database is PostgreSQL."
MYSQL = "Our orders database is MySQL."
QUESTION = "Which database holds our orders?"


@pytest.fixture
def memline(claude, clock, open_memline):
    """On SQLite only. Statements become decisions, and questions become nothing."""
    claude.extract = lambda turns: [
        {"content": t.text, "type": "decision"} for t in turns if t.text[-1] == "."
    ]
    claude.judge = same_start_replaces
    return open_memline(clock=clock)


def say(memline, text, **options):
    with memline.chat(**options) as chat:
        return chat.send(text)


def last_request(claude):
    return claude.requests_for("chat")[-1]


def for_chats(claude, fault, *models):
    def applies(body):
        return "tools" in body and body["model"] in models

    claude.fault = lambda body: fault if applies(body) else None


def search(query):
    return [{"type": "tool_use", "name": "search_memory", "input": {"query": query}}]


def test_a_decision_reaches_the_next_chat_and_its_reversal_replaces_it_in_a_third(
    database, memline, claude, clock
):
    say(memline, POSTGRES, project="shop")
    assert "system" not in last_request(claude)

    clock.advance(days=1)
    with memline.chat(project="shop") as second:
        second.send(QUESTION)
        assert f"Decisions:\n- {POSTGRES} (2026-07-01)" in last_request(claude)["system"][0]["text"]
        second.send(MYSQL)

    clock.advance(days=1)
    say(memline, QUESTION, project="shop")
    assert f"Decisions:\n- {MYSQL} (2026-07-02)" in last_request(claude)["system"][0]["text"]
    assert "PostgreSQL" not in json.dumps(last_request(claude))


def test_an_applications_client_streams_with_a_cacheable_start_and_no_memory_in_the_history(memline, claude):
    memory = memline.pin(memline.remember(POSTGRES).id)
    claude.reply = lambda body: f"It is PostgreSQL [MEM_{memory.id[:4]}]."
    pieces = []

    with anthropic.Anthropic(api_key=claude.key, base_url=claude.url, max_retries=5) as client:
        with memline.chat(client=client, system="Be brief.", style="marked", double_anchor=True) as chat:
            reply = chat.send(QUESTION, on_text=pieces.append)
            chat.send("And why?")
        assert not client.is_closed()

    assert len(pieces) > 1
    assert ("".join(pieces), reply.model, contents(reply.cited)) == (reply.text, MAIN, [POSTGRES])
    first, second = claude.requests_for("chat")
    assert first["system"][:2] == second["system"][:2]
    assert ["cache_control" in block for block in second["system"]] == [False, True, False]
    assert [injected.OPEN in each["content"] for each in second["messages"]] == [False, False, True]
    assert second["messages"][-1]["content"].endswith(f"{injected.CLOSE}\n\nAnd why?")


def test_claude_can_search_for_what_was_not_injected(memline, claude):
    memline.remember("My cat is called Miso.")
    memline.remember("My cat is called Tofu.", user="other")
    answers = iter([[{"type": "text", "text": "One moment."}, *search("cat name"), *search(" ")], "Miso."])
    claude.reply = lambda body: next(answers)

    assert say(memline, QUESTION).text == "One moment.\n\nMiso."

    found, blank = last_request(claude)["messages"][-1]["content"]
    assert "Miso" in found["content"]
    assert injected.strip(found["content"]) == ""
    assert blank["is_error"]
    assert "Tofu" not in json.dumps(last_request(claude))


def test_searching_cannot_go_on_for_ever(memline, claude):
    claude.reply = lambda body: "I do not know." if "tool_choice" in body else search("anything")
    assert say(memline, QUESTION).text == "I do not know."
    assert len(claude.requests_for("chat")) == 5


@pytest.mark.parametrize("fault", [529, 500, 429, "stream_error", "hang"])
def test_an_overloaded_or_slow_model_gives_way_to_the_second(memline, open_memline, claude, fault):
    for_chats(claude, fault, MAIN)
    notices = []

    with open_memline(chat_patience_seconds=0.3 if fault == "hang" else 60).chat() as chat:
        reply = chat.send(QUESTION, on_fallback=notices.append)

    assert (reply.text, reply.model) == ("Noted.", FALLBACK)
    assert len(notices) == 1
    assert sorted(body["model"] for body in claude.requests_for("chat")) == [FALLBACK, MAIN]


@pytest.mark.parametrize(
    ("fault", "message", "calls"),
    [
        (529, "send the message again", 2),
        (401, "API key", 1),
        ("spend_limit", "spend limit", 1),
        (ApiError(404), "MEMLINE_CHAT_MODEL", 1),
        ("not_json", "ANTHROPIC_BASE_URL", 1),
    ],
)
def test_a_message_that_gets_no_reply_says_why_and_can_be_sent_again(memline, claude, fault, message, calls):
    for_chats(claude, fault, MAIN, FALLBACK)
    with memline.chat() as chat:
        with pytest.raises(MemlineError, match=message):
            chat.send(POSTGRES)
        assert (len(claude.requests_for("chat")), chat.messages) == (calls, [])
        for_chats(claude, None)
        chat.send(POSTGRES)
    assert [len(each.sources) for each in memline.memories()] == [1]


def test_the_next_message_does_not_wait_for_the_last_to_be_processed(memline, claude):
    released, extract = threading.Event(), claude.extract
    claude.extract = lambda turns: released.wait(60) and extract(turns)

    with memline.chat() as chat:
        chat.send(POSTGRES)
        chat.send("We deploy on Tuesday mornings.")
        assert memline.memories() == []
        released.set()

    assert len(memline.memories()) == 2


def test_an_exchange_is_kept_while_extraction_is_down(memline, claude, clock):
    claude.fault = lambda body: 529 if claude.purpose(body) == "extract" else None
    say(memline, POSTGRES)

    claude.fault = lambda body: None
    clock.advance(minutes=1)
    memline.drain()
    assert contents(memline.memories()) == [POSTGRES]


def test_a_chat_can_be_carried_on_without_reading_its_history_again(memline, claude):
    with memline.chat() as first:
        first.send(POSTGRES)
    say(memline, QUESTION, conversation_id=first.conversation_id, history=first.messages)

    assert [each["content"] for each in last_request(claude)["messages"]] == [POSTGRES, "Noted.", QUESTION]
    assert [len(each.sources) for each in memline.memories()] == [1]
    with pytest.raises(InvalidInputError, match="closed"):
        first.send(QUESTION)


def test_a_pasted_secret_reaches_no_model(memline, claude):
    say(memline, "Why can I not reach postgres://app:s3cr3tPassw0rd@db.example/app ?")
    assert "db.example" in str(last_request(claude))
    assert "s3cr3t" not in str(claude.requests)


def test_a_nearly_full_request_is_sent_without_memory(memline, open_memline, claude):
    memline.remember(POSTGRES)
    reply = say(open_memline(context_token_limit=1000, chat_max_tokens=800), QUESTION)
    assert "92%" in reply.context.skipped
    assert "PostgreSQL" not in json.dumps(last_request(claude))


def test_a_long_chat_leaves_out_its_oldest_exchanges_and_keeps_its_memory(memline, open_memline, claude):
    memline.remember(POSTGRES)
    history = [
        {"role": ("user", "assistant")[n % 2], "content": f"Turn {n}: {'on and ' * 20}?"} for n in range(100)
    ]

    reply = say(open_memline(context_token_limit=3000, chat_max_tokens=500), QUESTION, history=history)

    request = last_request(claude)
    assert 50 < reply.left_out < 100
    assert request["messages"][:-1] == history[reply.left_out :]
    assert request["messages"][0]["role"] == "user"
    assert POSTGRES in request["system"][0]["text"]
    assert estimate_tokens(json.dumps(request)) + 500 <= 0.92 * 3000


def test_a_long_history_is_cached_and_nothing_before_it_varies(memline, open_memline, claude):
    memline.remember(POSTGRES)
    history = [{"role": ("user", "assistant")[n % 2], "content": "on and " * 20} for n in range(200)]

    with open_memline(context_token_limit=8000, chat_max_tokens=500).chat(history=history) as chat:
        replies = [chat.send(QUESTION), chat.send("Now write me a short poem about rain.")]

    first, second = claude.requests_for("chat")
    *earlier, cached, question = first["messages"]
    assert replies[0].left_out == replies[1].left_out > 0
    assert (first.get("system"), earlier) == (second.get("system"), second["messages"][: len(earlier)])
    assert "cache_control" in cached["content"][0]
    assert POSTGRES in question["content"]


@pytest.mark.parametrize(("limit", "value"), [("MAX_MESSAGES", 4), ("EVENT_TEXT_BYTES", 76)])
def test_a_chat_that_outgrows_an_event_still_has_each_message_read_once(memline, monkeypatch, limit, value):
    monkeypatch.setattr(messages, limit, value)
    said = [f"Shelf {n} in the cellar is full." for n in range(4)]
    with memline.chat() as chat:
        for text in said:
            chat.send(text)
        assert len(next_event(chat).messages) == 4

    assert {each.content: len(each.sources) for each in memline.memories()} == dict.fromkeys(said, 1)


def test_replies_count_towards_the_daily_limit(memline, open_memline, claude):
    claude.reply = lambda body: "Long. " * 100
    limited = open_memline(extractor="local", chat_max_tokens=200, daily_spend_limit=0.0035)
    with limited.chat() as chat:
        chat.send("Hi")
        with pytest.raises(MemlineError, match="daily spend limit"):
            chat.send("Hi")
    with reading(limited) as connection:
        assert spend.spent(connection).calls == len(claude.requests_for("chat")) == 1


def test_a_chat_calibrates_the_estimate_once_and_budgets_follow_it(database, memline, claude):
    memline.remember("我们的订单数据库是 PostgreSQL。")
    before = memline.context(QUESTION)

    say(memline, QUESTION)
    counts = [body for body in claude.requests if "max_tokens" not in body]
    say(memline, QUESTION)

    with reading(memline) as connection:
        scale, _ = calibration.scale(connection, MAIN)
    assert [body for body in claude.requests if "max_tokens" not in body] == counts
    assert scale.cjk == 0.75  # The fake counts half of what the estimate does, and this is the floor.
    after = memline.context(QUESTION)
    assert after.tokens == estimate_tokens(before.system, scale) < before.tokens


@pytest.mark.parametrize("example", ["chat_loop.py", "chat_own_request.py"])
def test_the_examples_remember_from_one_conversation_to_the_next(memline, claude, example, capsys):
    runpy.run_path(str(Path(__file__).parents[3] / "examples" / example), run_name="__main__")

    assert "PostgreSQL" in json.dumps(last_request(claude)["system"])
    assert "Noted." in capsys.readouterr().out
