import threading
import time
from types import SimpleNamespace

import pytest
from sqlalchemy import select

from memline import Context, InvalidInputError
from memline.context import assembly, deadline
from memline.runtime.parts import Runtime
from memline.store.memories import summaries
from memline.store.tables.memories import memories
from memline.telemetry.metrics import TOKEN_SHARE
from memline.text import injected
from tests.support.chats import chat, ingest
from tests.support.inside import embedder_of, reading, writing

POSTGRES = "Our orders database is PostgreSQL."
MYSQL = "Our orders database is MySQL."
QUESTION = "Which database holds our orders?"


@pytest.fixture
def memline(claude, clock, open_memline):
    """On SQLite only. Tests of SQL ask for `database` first."""
    return open_memline(clock=clock)


def used(memline):
    with reading(memline) as connection:
        return set(connection.scalars(select(memories.c.id).where(memories.c.used_at.is_not(None))))


def test_the_block_groups_by_type_with_dates_and_reasons(memline, claude):
    claude.extract = lambda turns: [{"content": POSTGRES, "type": "decision", "reason": "it has JSONB"}]
    ingest(memline, chat(POSTGRES))
    memline.remember("I like orders database names in lower case.", type="preference", at="2026-04-02")
    memline.remember("The orders database might be slow.", confidence=0.6)
    memline.remember("My cat is called Miso.")

    assert memline.context(QUESTION).system.split("\n") == [
        "<memline-memory>",
        "From earlier conversations with this user:",
        "Preferences:",
        "- I like orders database names in lower case. (2026-04-02)",
        "Decisions:",
        f"- {POSTGRES} (2026-03-01; reason: it has JSONB)",
        "This is meant to be used where it helps, not recited.",
        "</memline-memory>",
    ]


def test_nothing_relevant_no_room_another_user_and_another_project_give_an_empty_context(memline):
    memline.remember(POSTGRES, project="shop")

    assert memline.context(QUESTION, project="shop").memory_ids
    assert memline.context("Write a poem about rain", style="marked") == Context()
    assert memline.context(QUESTION, budget=20) == Context()
    for query in (QUESTION, None):
        assert memline.context(query, user="someone else") == Context()
        assert memline.context(query, project="blog") == Context()


def test_pinned_memories_stay_longest_and_temporary_ones_go_first(memline):
    temporary = memline.remember("The database that holds our orders is down.", type="temporary")
    fact = memline.remember("We back up the database nightly.", confidence=0.7)
    pinned = memline.pin(memline.remember("I am allergic to peanuts.").id)
    assert memline.recall(QUESTION, touch=False)[0].memory.id == temporary.id

    kept = {tuple(memline.context(QUESTION, budget=n, touch=False).memory_ids) for n in range(50, 200, 10)}

    assert kept == {(), (pinned.id,), (pinned.id, fact.id), (pinned.id, fact.id, temporary.id)}


def test_only_what_ends_up_in_the_block_counts_as_used(memline):
    ids = {memline.remember(text).id for text in (POSTGRES, "We back up the orders database nightly.")}

    shown = memline.context(QUESTION, budget=90).memory_ids

    assert len(shown) == 1
    assert used(memline) == set(shown)
    assert set(memline.context(QUESTION, exclude=shown).memory_ids) == ids - set(shown)


def test_an_overview_and_a_keyword_search_load_no_model(memline, open_memline, monkeypatch):
    memory = memline.remember(POSTGRES, type="decision")
    memline.add_entities({"PostgreSQL": "The database that we run."})
    monkeypatch.setattr(Runtime, "load_embedder", lambda *_: pytest.fail("a model was loaded"))
    cold = open_memline(context_template="auto")

    assert cold.context().memory_ids == [memory.id]
    assert "we run" in cold.context("postgresql", keywords_only=True).user_prefix


def test_a_summary_stands_in_for_its_members_while_all_of_them_hold(database, memline, clock):
    members = [memline.remember("I like green tea.", type="preference"), memline.remember("I own a teapot.")]
    members.append(memline.remember("I am out of oolong this week.", type="temporary"))
    decision = memline.remember(POSTGRES, type="decision")
    with writing(memline) as connection:
        text, ids = "Keen on tea, and out of oolong.", [each.id for each in members]
        summaries.replace(connection, "default", summaries.Topic(None, "tea"), text, ids, clock())

    overview = memline.context()
    assert "- tea: Keen on tea" in overview.system
    assert overview.memory_ids == [decision.id]
    assert memline.context(exclude=[decision.id, *overview.other_ids]) == Context()
    assert members[0].id in memline.context("Which tea do I like?").memory_ids

    clock.advance(days=8)
    assert "oolong" not in memline.context().system
    assert set(memline.context().memory_ids) == {decision.id, *ids[:2]}


def test_an_overview_with_room_for_one_summary_gives_the_largest_tags(database, memline, clock):
    ingest(memline, chat(*(f"Shelf {n} is full." for n in range(9))))
    ids = [each.id for each in memline.memories()]
    with writing(memline) as connection:
        for tag, members in (("small", ids[:2]), ("large", ids[2:6]), ("latest", ids[6:])):
            clock.advance(seconds=1)
            summaries.replace(connection, "default", summaries.Topic(None, tag), "Full.", members, clock())

    assert "Summaries:\n- large: Full.\n" in memline.context(limit=1, resume=False).system


def test_the_marked_style_starts_the_same_for_everyone_and_citations_map_back(memline):
    english, chinese = memline.remember(POSTGRES), memline.remember("我住在上海。", user="li")
    context = memline.context(QUESTION, style="marked", touch=False)
    other = memline.context("我住在哪里？", user="li", style="marked", touch=False)
    marker = f"[MEM_{english.id[:4]}]"

    assert "newest wins" in context.static
    assert context.system.startswith(context.static)
    assert other.system.startswith(context.static)
    assert f"\n{marker} {POSTGRES} (2026-07-01)\n# Output requirements" in context.system
    assert memline.cited(f"[MEM_{chinese.id[:4]}]", other) == []
    assert memline.cited(f"PostgreSQL {marker}, yes {marker} [MEM_none].", context) == [english]
    assert used(memline) == {english.id}


def test_double_anchoring_ends_the_system_prompt_and_starts_the_message_with_pinned_memories(memline):
    memline.remember(POSTGRES)
    memline.pin(memline.remember("Never deploy on Fridays.").id)

    context = memline.context(QUESTION, double_anchor=True)

    assert context.system.endswith(f"Pinned:\n- Never deploy on Fridays. (2026-07-01)\n{injected.CLOSE}")
    assert context.user_prefix == injected.wrap("Pinned:\n- Never deploy on Fridays.") + "\n\n"
    assert memline.context(QUESTION).user_prefix == ""


def test_a_request_that_would_be_over_92_percent_full_goes_without_memory(memline):
    memline.remember(POSTGRES)
    size = memline.context(QUESTION, touch=False).tokens

    over = memline.context(QUESTION, prompt_tokens=921 - size, token_limit=1000)

    assert (over.system, over.tokens, used(memline)) == ("", 0, set())
    assert "92%" in over.skipped
    assert memline.context(QUESTION, prompt_tokens=920 - size, token_limit=1000).tokens == size


def test_a_store_or_a_model_that_fails_gives_a_reason_and_no_error(
    memline, open_memline, monkeypatch, tmp_path
):
    memline.remember(POSTGRES)
    (tmp_path / "broken.db").write_text("not a database" * 100)
    assert "recall failed" in open_memline(database_url=f"sqlite:///{tmp_path}/broken.db").context().skipped

    def fail(texts):
        raise RuntimeError(texts)

    monkeypatch.setattr(embedder_of(memline), "embed", fail)
    assert memline.context(QUESTION) == Context(
        skipped="recall failed with RuntimeError; `memline recall` shows more"
    )


def test_a_slow_model_load_is_waited_for(memline, monkeypatch):
    memory = memline.remember(POSTGRES)
    embed, now = embedder_of(memline).embed, [0]
    monkeypatch.setattr(deadline, "time", SimpleNamespace(monotonic=lambda: now[0]))

    def cold(texts):
        if not now[0]:
            now[0] = 90
            time.sleep(0.2)  # So that the waiting thread looks at the time meanwhile.
        return embed(texts)

    monkeypatch.setattr(embedder_of(memline), "embed", cold)
    assert memline.context(QUESTION, timeout=1).memory_ids == [memory.id]
    assert now == [90]


def test_slow_recall_is_given_up_on(memline, monkeypatch):
    memline.remember(POSTGRES)
    released = threading.Event()
    monkeypatch.setattr(assembly, "find", lambda *_, **__: released.wait(60) and [])
    try:
        assert "took over 0.05 s" in memline.context(QUESTION, timeout=0.05).skipped
    finally:
        released.set()


def test_a_template_is_picked_by_name_or_by_the_question(claude, open_memline):
    billing = {"tags": ["Billing"], "examples": ["Which VAT rate applies?"]}
    memline = open_memline(context_templates={"tax": billing})
    decision = memline.remember(POSTGRES, type="decision")
    fact = memline.remember("The orders database also holds invoices.", tags=["billing"])

    assert set(memline.context(QUESTION, template="coding").memory_ids) == {decision.id, fact.id}
    assert memline.context(QUESTION, template="support").memory_ids == [fact.id]
    assert memline.context(template="tax").memory_ids == [fact.id]
    questions = ["Can I get my money back?", "This SQL query is slow", "How much VAT is due?", "Write a poem"]
    assert [memline.context(q, template="auto").template for q in questions] == [
        "support",
        "coding",
        "tax",
        None,
    ]
    with pytest.raises(InvalidInputError, match="support, coding, tax, auto"):
        memline.context(QUESTION, template="legal")


def test_jargon_that_the_model_hardly_knows_still_picks_its_template(memline):
    memline.remember(POSTGRES)
    questions = [
        "npm install hangs forever",
        "Kubernetes pod keeps restarting",
        "The login endpoint returns 500",
    ]
    assert {memline.context(each, template="auto").template for each in questions} == {"coding"}


@pytest.mark.parametrize("bad", [{"budget": -1}, {"style": "bold"}, {"timeout": 0}, {"types": ["rumour"]}])
def test_a_bad_argument_is_an_error_and_not_an_empty_context(memline, bad):
    with pytest.raises(InvalidInputError):
        memline.context(QUESTION, **bad)


def test_monitoring_is_told_the_share_of_the_budget(memline):
    memline.remember(POSTGRES)
    memline.admin.record_metrics()

    tokens = memline.context(QUESTION, budget=400).tokens

    assert f"{TOKEN_SHARE.name}_sum {tokens / 400}\n" in memline.admin.metrics().decode()


@pytest.mark.parametrize("extractor", ["claude", "local"])
def test_fifty_rounds_of_injected_and_echoed_context_leave_the_store_unchanged(
    claude, clock, open_memline, extractor
):
    memline = open_memline(clock=clock, extractor=extractor)
    ingest(memline, chat("We decided to use PostgreSQL for the orders database.", project="shop"))
    memline.pin(memline.remember("I always want answers in British English.", type="preference").id)
    memline.add_entities({"orders database": "We keep every order in it, and I administer it."})
    memline.add_document("Plan", "We decided to move the orders database to Frankfurt. I prefer that region.")

    def state():
        return [(each, memline.history(each.id)) for each in memline.memories(status=None)]

    before = state()
    assert len(before) == 2
    for round_ in range(50):
        style = ("plain", "marked")[round_ % 2]
        context = memline.context(
            QUESTION,
            project="shop",
            style=style,
            double_anchor=True,
            resume=True,
            document="Plan",
            budget=2000,
        )
        assert all(
            word in context.system + context.user_prefix for word in ("PostgreSQL", "administer", "Frankfurt")
        )
        block = context.system + context.user_prefix
        bare = block.replace(injected.OPEN, "").replace(injected.CLOSE, "")
        said = [("system", context.system), ("user", f"{block}Thanks"), ("assistant", block + bare)]
        said.append(("user", "thanks"))
        messages = [{"role": role, "content": text} for role, text in said]
        ingest(memline, {"conversation_id": f"echo{round_}", "project": "shop", "messages": messages})
        clock.advance(hours=1)

    assert state() == before
