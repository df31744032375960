"""What history keeps of a conversation, and how it is read back."""

import io
import json

import pytest

from memline import InvalidInputError, NotFoundError
from memline.errors import UnavailableError
from tests.support.chats import everything_stored, ingest, kept, same_start_replaces, talk
from tests.support.commands import run, run_json
from tests.support.inside import reading
from tests.support.lifecycle import counts
from tests.support.servers import sqlite_only

QUESTION = "Why does the upload test hang?"
CAUSE = "The mock socket was never closed, so `UploadClient` waited forever."


def test_both_sides_are_found_as_soon_as_they_are_published(memline, claude):
    memline.publish(talk(QUESTION, CAUSE, project="shop", title="Hanging upload"))

    [found, *_] = memline.search("which socket was never closed?")

    assert (found.text, found.role, found.message_id) == (CAUSE, "assistant", "m1")
    assert (found.conversation_id, found.project, found.title) == ("c1", "shop", "Hanging upload")
    assert found.said_at.isoformat() == "2026-03-01T10:00:00+00:00"
    assert QUESTION in [each.text for each in memline.search("upload test hang")]
    assert memline.search(" ") == []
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


@sqlite_only
def test_messages_without_ids_are_kept_once_and_in_order_however_they_are_sent(memline):
    said = ["Go on.", "First.", "Go on.", "Second.", "Stop.", "Done."]
    memline.publish(talk(*said[2:], ids=False, at="2026-03-01T11:00:00Z"))
    memline.publish(talk("Start.", "Ready.", ids=False, at="2026-03-01T09:00:00Z"))
    memline.publish(talk("Stop.", "Done.", "Thanks.", ids=False, at="2026-03-01T12:00:00Z"))
    memline.publish(talk(*said, id="whole", ids=False))

    assert kept(memline) == ["Start.", "Ready.", *said[2:], "Thanks."]
    assert kept(memline, "whole") == said
    [found, *_] = memline.search("ready")
    assert kept(memline, around=found.message_id, before=1, after=0) == ["Start.", "Ready."]


@sqlite_only
def test_a_resumed_conversation_keeps_only_what_it_adds(memline):
    memline.publish(talk(QUESTION, CAUSE, id_namespace="cli"))
    memline.publish(talk(QUESTION, CAUSE, "Close it.", id="c2", id_namespace="cli"))

    assert (kept(memline), kept(memline, "c2")) == ([QUESTION, CAUSE], ["Close it."])


@sqlite_only
def test_pasted_prose_and_code_stay_but_nothing_secret_private_injected_or_dumped(memline):
    plan = (
        "```markdown\n"
        + "".join(f"We move step {n} of the checkout onto the queue.\n" for n in range(30))
        + "```"
    )
    log = "\n".join(f"2026-03-01 10:00:{n:02} ERROR dumped line {n} from worker=7" for n in range(60))
    code = "```python\n" + "total = total + price * count\n" * 40 + "```"
    event = talk(
        f"Follow this plan:\n{plan}\nIt logs:\n{log}",
        f"{code}<memline-memory>injected</memline-memory>",
        "My password is hunter2x9, log in.",
        "I logged in with hunter2x9.",
        "Plan my budget. <private>I earn 91,000</private>",
        "With that salary, save a third.",
    )
    event["messages"] += [{"role": role, "content": "toolish"} for role in ("tool", "system")]
    memline.publish(event)
    memline.publish({**event, "messages": event["messages"][3:4]})

    first, second, *rest = kept(memline)
    assert (plan in first, "dumped" in first, second) == (True, False, code)
    assert rest == ["My password is [redacted], log in.", "I logged in with [redacted].", "Plan my budget."]


@sqlite_only
def test_with_history_off_memories_are_made_and_no_reply_is_stored(memline, open_memline):
    off = open_memline(keep_history=False)
    ingest(off, talk("Our database is MySQL.", CAUSE))

    assert (len(off.memories()), off.conversations(), off.search("socket")) == (1, [], [])
    assert "socket" not in everything_stored(off)


def test_old_messages_leave_history_and_are_not_taken_in_again(memline, open_memline, clock, tmp_path):
    old, new = (
        talk(QUESTION, CAUSE, at="2026-06-10T10:00:00Z"),
        talk("Hello.", id="c2", at=clock().isoformat()),
    )
    (tmp_path / "undated.json").write_text(json.dumps(talk("No date.", id="c3", at=None)))
    limited = open_memline(clock=clock, history_days=30)
    ingest(limited, old, new)
    limited.backfill(tmp_path / "undated.json")
    clock.advance(days=10)

    assert counts(memline.maintain(), "retention") == {}
    assert counts(limited.maintain(dry_run=True), "retention") == {"messages": 2}
    assert counts(limited.maintain(), "retention") == {"messages": 2}
    limited.publish(old)
    assert [each.conversation_id for each in limited.conversations()] == ["c2", "c3"]
    assert "socket" not in everything_stored(limited)
    clock.advance(days=21)
    limited.maintain()
    assert limited.conversations() == []


def test_vectors_follow_and_wait_out_a_model_that_is_away(memline, loaded_embedder, monkeypatch, clock):
    def away(texts):
        raise UnavailableError("the model cannot be fetched")

    memline.publish({"messages": [{"role": "assistant", "content": CAUSE}]})
    with monkeypatch.context() as patch:
        patch.setattr(loaded_embedder, "embed", away)
        memline.drain()
    assert memline.status().history == {"conversations": 1, "messages": 1, "awaiting_vectors": 1}
    assert memline.status(user="another").history["awaiting_vectors"] == 0

    clock.advance(minutes=1)
    memline.drain()
    assert (memline.status().history["awaiting_vectors"], memline.status().problems) == (0, [])


@sqlite_only
def test_an_excerpt_that_breaks_the_model_holds_up_no_other(memline, loaded_embedder, monkeypatch):
    embed = loaded_embedder.embed
    monkeypatch.setattr(loaded_embedder, "embed", lambda texts: 1 / 0 if "Poison." in texts else embed(texts))

    ingest(memline, {"messages": [{"role": "assistant", "content": each} for each in ("Poison.", CAUSE)]})

    assert (memline.status().history["awaiting_vectors"], memline.status().problems) == (0, [])
    with reading(memline) as connection:
        assert connection.exec_driver_sql("SELECT count(vector) FROM excerpts").scalar_one() == 1


@sqlite_only
def test_an_excerpt_that_states_a_superseded_memory_names_the_current_one(memline, claude):
    claude.judge = same_start_replaces
    for day, name in enumerate(("MySQL", "MariaDB", "PostgreSQL"), 1):
        said = (f"Our database is {name}.", f"Then the database schema is for {name}.")
        ingest(memline, talk(*said, id=name, at=f"2026-03-0{day}T10:00:00Z"))
    memline.publish(talk("Why?", "The database went from MySQL to PostgreSQL for JSON.", id="why"))
    [current] = memline.memories()

    found = memline.search("database MySQL MariaDB PostgreSQL", limit=20)

    note = "[Superseded. The current memory is: Our database is PostgreSQL.]"
    marks = {(each.conversation_id, each.superseded_by, each.text.endswith(note)) for each in found}
    assert marks == {
        ("MySQL", current.id, True),
        ("MariaDB", current.id, True),
        ("PostgreSQL", None, False),
        ("why", None, False),
    }


@pytest.mark.parametrize(
    ("old", "reply", "new"),
    [
        (
            "We're going with MySQL for the shop.",
            "The shop gets a MySQL schema.",
            "The shop has moved to SQLite.",
        ),
        ("我们的缓存用Redis。", "好的，缓存用Redis，过期时间一小时。", "我们的缓存换成Memcached了。"),
    ],
    ids=["english", "chinese"],
)
@sqlite_only
def test_the_assistants_own_wording_of_it_is_marked_too(memline, claude, old, reply, new):
    claude.judge = lambda earlier, later: "replaces"
    ingest(memline, talk(old, reply), talk(new, id="c2", at="2026-04-01T10:00:00Z"))

    assert f"{reply} [Superseded. The current memory is: {new}]" in [
        each.text for each in memline.search(reply)
    ]


def test_an_export_carries_history_into_another_store(memline, open_memline, tmp_path):
    ingest(memline, talk(QUESTION, CAUSE, title="Hanging upload"))
    other = open_memline(database_url=f"sqlite:///{tmp_path}/other.db")
    other.publish(talk("Its ids are taken.", user="another"))
    memline.export(exported := io.StringIO())

    other.load(io.StringIO(exported.getvalue()))

    assert other.conversation("c1") == memline.conversation("c1")
    assert other.search("socket")[0].text == memline.search("socket")[0].text
    assert other.status(user="default").history["awaiting_vectors"] == 0


def test_the_commands_lead_from_a_search_to_the_conversation_in_the_readers_zone(keyless, monkeypatch):
    monkeypatch.setenv("MEMLINE_TIMEZONE", "Asia/Shanghai")
    assert "History is empty" in run("search", "socket").stderr
    keyless.publish(talk(QUESTION, f"{CAUSE}\n\x1b[2J- Close it.", id="two words", at="2026-03-01T20:00:00Z"))

    found = run("search", "socket", "--since", "2026-03-02", "--until", "2026-03-02").stdout

    assert "2026-03-02 04:00  assistant" in found
    assert "memline conversation 'two words' --around m1" in found
    read = run("conversation", "two words", "--around", "m1", "--before", "0").stdout
    assert ("1 earlier message" in read, "- Close it." in read, "\x1b" in read) == (True, True, False)
    assert run_json("search", "socket", "--until", "2026-03-01") == []
    assert [each["message_count"] for each in run_json("conversations")] == [2]
    assert "1 conversation, 2 messages" in run("status").stdout
