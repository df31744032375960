"""What the hooks inject. They run in this process; the acceptance tests run them as Claude Code does."""

import pytest

from memline import Context, UnavailableError
from memline.integrations.hooks.responder import Responder
from memline.integrations.hooks.state import HookState
from memline.text import injected
from tests.support.claude_code import ClaudeCode

DATABASE = "The orders database is PostgreSQL."


@pytest.fixture
def code(tmp_path, home, store, monkeypatch):
    monkeypatch.setenv("MEMLINE_HOOK_SECONDS", "300")
    code, responder = ClaudeCode(tmp_path, home), Responder(HookState(home), lambda: store)
    code.hook = lambda *event, **fields: responder.respond(code.call(*event, **fields)).text
    return code


@pytest.fixture
def store(claude, open_memline):
    return open_memline()


def test_a_memory_is_injected_once_until_the_conversation_is_compacted(code, store):
    store.remember(DATABASE, project=str(code.project))
    store.remember("The orders database is MongoDB.", project="/another/app")
    first = code.ask()
    assert DATABASE in first
    assert "MongoDB" not in first
    assert injected.strip(first) == ""
    assert code.ask() == ""
    assert DATABASE in code.ask(session="s2")
    assert code.hook("SessionStart", source="resume") == ""
    assert DATABASE in code.hook("SessionStart", source="compact")
    assert code.ask() == ""
    assert code.failures() == []


def test_an_entity_is_injected_once_too(code, store):
    store.add_entities({"Kestrel": "The billing service."})
    assert "Kestrel: The billing service." in code.ask("Who looks after Kestrel?")
    assert code.ask("Is Kestrel down?") == ""


def test_an_overview_that_the_start_could_not_give_comes_with_the_first_prompt(code, store, monkeypatch):
    store.remember("We deploy from the release branch.", type="decision", project=str(code.project))
    store.remember(DATABASE)
    with monkeypatch.context() as broken:
        broken.setattr(store, "context", lambda *_, **__: Context(skipped="the store is away"))
        with pytest.raises(UnavailableError):
            code.hook("SessionStart", source="startup")
    answer = code.ask()
    assert (answer.count("release branch"), answer.count(DATABASE)) == (1, 1)
    assert code.ask() == ""


def test_a_fork_gets_no_second_overview_or_profile(code, store):
    store.add_to_profile(store.remember("I am allergic to peanuts.").id)
    store.remember(DATABASE)
    assert "peanuts" in code.hook("SessionStart", source="startup")
    assert code.hook("SessionStart", "fork", source="fork") == ""
    answer = code.ask(session="fork")
    assert DATABASE in answer
    assert "peanuts" not in answer
    assert "peanuts" in code.hook("SessionStart", "fork", source="compact")


@pytest.mark.parametrize(
    ("source", "injects"), [('"cli"', True), ('"exec"', False), ('{"subagent": 1}', False)]
)
def test_codex_gets_memories_only_where_a_person_types(code, store, tmp_path, source, injects):
    store.remember(DATABASE)
    rollout = tmp_path / "rollout-1.jsonl"
    rollout.write_text(f'{{"type": "session_meta", "payload": {{"source": {source}}}}}\n')
    assert (
        DATABASE in code.hook("UserPromptSubmit", prompt=DATABASE, transcript_path=str(rollout))
    ) == injects


def test_a_rare_identifier_anywhere_in_a_long_prompt_is_enough_for_keywords(code, store):
    held = {
        "PAY-4821": "PAY-4821 is blocked until legal has signed off.",
        "ticket #77310": "Nobody may close 77310 before Mara agrees.",
        "OPS-5517": "Incident 5517 came from a stale certificate.",
        "9f3c2ab": "Commit 9f3c2ab must never reach production.",
        "`retry_budget`": "Ops wants retry_budget left at three.",
        "InvoiceSyncWorker": "InvoiceSyncWorker double-charges if restarted midway.",
    }
    for text in [*held.values(), "Our lease ends in 2027.", "We get paid on time.", "Backups take 250ms."]:
        store.remember(text)
    talk = "Could you look over the checkout page, tidy its styles and explain whatever seems odd there? "
    for number, (identifier, text) in enumerate(held.items()):
        answer = code.ask(f"{talk * 8 * number} It came up with {identifier}, I believe. {talk}", identifier)
        assert [each for each in held.values() if each in answer] == [text]
    assert code.ask(f"{talk} See PAY-4822, get_time, the 250ms delay and the plan for 2027.") == ""
