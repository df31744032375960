"""Metrics are the whole store's, cost the work nothing, and say nothing about a user."""

import time

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import select, text

from memline.monitoring import prometheus
from memline.server.app import create_app
from memline.store.operations import measures
from memline.store.tables.memories import memories, wordings
from tests.support.chats import chat, ingest
from tests.support.inside import embedder_of, reading, runtime_of, statements_of, writing
from tests.support.monitoring import samples, scrape
from tests.support.servers import eventually

OUTCOMES = "memline_stage_outcomes_total"
FACTS = ("I keep three beehives.", "Our database is PostgreSQL.", "我的猫叫小白。", "We deploy on Tuesdays.")


def stored(memline):
    with reading(memline) as connection:
        return measures.read(connection)


def test_the_work_of_every_client_adds_up(monitored, claude, clock):
    first, second, watcher = monitored(), monitored(retry_seconds=0), monitored()
    ingest(first, chat(FACTS[0], id="a"))
    claude.fail_next("garbage", "refusal")
    ingest(second, chat("This one fails.", id="b"))
    ingest(second, chat(FACTS[1], id="c"))
    watcher.publish(chat("This one waits.", id="d"))
    for client in (first, second):
        client.recall("bees")
        client.close()
    clock.advance(seconds=90)

    seen = scrape(watcher)

    assert [seen[OUTCOMES, outcome, "extract"] for outcome in ("done", "retry", "failed")] == [2, 1, 1]
    assert seen["memline_stage_seconds_count", "write"] == seen["memline_recall_seconds_count",] == 2
    assert [seen["memline_events", state] for state in ("pending", "done", "failed")] == [1, 2, 1]
    assert (seen["memline_backlog_rows", "extract"], seen["memline_backlog_rows", "write"]) == (1, 0)
    assert seen["memline_oldest_event_age_seconds", "live"] == 90
    assert seen["memline_memories", "active", "fact"] == 2
    model, spend = watcher.settings.claude_model, watcher.status().spend
    assert seen["memline_model_seconds_count", model, "extract"] == len(claude.requests_for("extract")) == 4
    tokens = [value for key, value in seen.items() if key[:2] == ("memline_model_tokens_total", "input")]
    costs = [value for key, value in seen.items() if key[0] == "memline_model_cost_dollars_total"]
    assert (sum(tokens), sum(costs)) == (spend.input_tokens, pytest.approx(spend.cost, abs=5e-6))


def test_no_counter_goes_back_when_the_ledger_is_pruned_or_a_user_forgotten(monitored, clock):
    memline = monitored()
    ingest(memline, chat(FACTS[0], user="u1"), chat(FACTS[1], user="u2"))
    before = {key: value for key, value in scrape(memline).items() if key[0].endswith(("_total", "_count"))}
    clock.advance(days=40)
    memline.maintain()
    memline.forget_user("u1")

    after = scrape(memline)

    assert (after["memline_events", "done"], before[OUTCOMES, "done", "write"]) == (0, 2)
    assert {key: after[key] for key in before} == before


def test_a_server_that_has_long_been_running_counts_each_call_once(monitored, claude, clock):
    memline = monitored()
    lasting = prometheus.Exposition(runtime_of(memline))
    for number, fact in enumerate(FACTS * 2):
        ingest(memline, chat(fact, id=f"c{number}"))
        clock.advance(minutes=4)

        assert samples(lasting.render().decode()) == scrape(memline)

    assert scrape(memline)["memline_model_calls_total", memline.settings.claude_model, "extract"] == 8


def test_recording_adds_no_statement_to_recall_or_ingest(monitored):
    def statements(memline, user):
        ingest(memline, chat(FACTS[0], id="first", user=user))
        seen = statements_of(memline)
        ingest(memline, chat(FACTS[0], id="second", user=user))
        memline.recall("beehives", user=user)
        return seen

    recorded = statements(monitored(concurrency=1), "u1")

    assert recorded == statements(monitored(concurrency=1, record_metrics=False), "u2") != []


def test_measurements_reach_the_store_by_themselves_and_only_where_asked_for(monitored):
    quiet, recording = monitored(record_metrics=False), monitored(monitor_seconds=0.1)
    quiet.recall("anything")
    quiet.close()
    assert stored(recording) == {}

    recording.recall("anything")

    assert {series.name for series in eventually(lambda: stored(recording))} == {"memline_recall_seconds"}


def test_trouble_with_metrics_fails_no_work_and_loses_no_count(monitored):
    memline = monitored()
    with writing(memline) as connection:
        connection.execute(text("ALTER TABLE measures RENAME TO elsewhere"))
    ingest(memline, chat(FACTS[0]))
    runtime_of(memline).recorder.flush()
    assert len(memline.recall("beehives")) == 1

    with writing(memline) as connection:
        connection.execute(text("ALTER TABLE elsewhere RENAME TO measures"))

    assert scrape(memline)[OUTCOMES, "done", "write"] == 1


def test_a_context_gives_its_share_and_a_reply_the_wait_for_its_first_words(monitored):
    memline = monitored()
    memline.remember(FACTS[0])
    context = memline.context("beehives", budget=200, timeout=60)
    seen = scrape(memline)
    assert seen["memline_token_share_sum",] == context.tokens / 200 > 0

    heard = []
    with memline.chat() as talk:
        began = time.monotonic()
        talk.send("How many beehives?", on_text=lambda piece: heard.append(time.monotonic()))

    seen = scrape(memline)
    assert seen["memline_reply_seconds_count",] == 1
    assert 0 < seen["memline_reply_seconds_sum",] <= heard[0] - began


def test_the_probe_finds_what_is_there_and_leaves_no_trace_on_it(monitored):
    memline = monitored()
    memline.maintain_due()
    assert ("memline_recall_accuracy",) not in scrape(memline)
    ingest(memline, chat(*FACTS[:2], user="u1"), chat(*FACTS[2:], user="u2", project="shop"))
    memline.remember("I may own a tent.", confidence=0.55)
    runtime_of(memline).clock.advance(minutes=15)

    assert memline.maintain_due().jobs["probe"].counts == {"asked": 4, "found": 4}

    seen = scrape(memline)
    assert (seen["memline_recall_accuracy",], seen["memline_recall_seconds_count",]) == (1, 0)
    with reading(memline) as connection:
        assert set(connection.scalars(select(memories.c.used_at))) == {None}


def test_the_probe_notices_a_wrong_vector_that_keywords_would_hide(monitored):
    memline = monitored()
    ingest(memline, chat(*FACTS))
    [wrong] = embedder_of(memline).embed(["Volcanoes erupt."])
    with writing(memline) as connection:
        connection.execute(wordings.update().filter_by(content=FACTS[0]).values(vector=wrong.tobytes()))

    monitored().maintain_due()

    assert scrape(memline)["memline_recall_accuracy",] == 0.75


def test_metrics_need_their_key_or_a_services_and_that_key_opens_nothing_else(monitored):
    secret = "a-secret-for-prometheus"
    memline = monitored(metrics_key=secret)
    ingest(memline, chat("Our depot is in Zanzibar.", id="hidden-chat", user="hidden-user", project="hidden"))
    client = TestClient(create_app(memline))

    def get(path, key):
        return client.get(path, headers={"Authorization": f"Bearer {key}"})

    keys = [secret, memline.create_key(service=True), memline.create_key(user="u1"), secret[:-1], ""]
    assert [get("/metrics", key).status_code for key in keys] == [200, 200, 403, 401, 401]
    assert get("/v1/memories", secret).status_code == 401
    answer = get("/metrics", secret)
    assert answer.headers["content-type"] == prometheus.CONTENT_TYPE
    assert not any(word in answer.text for word in ("hidden", "Zanzibar"))
