import pytest

from memline.text import injected
from tests.support.exports import (
    claude_code_record as record,
    conversations,
    failures,
    json_lines,
    read,
    said,
    skips,
)

REJECTED = "The user doesn't want to proceed with this tool use. The tool use was rejected. "


def result(text, **fields):
    return [{"type": "tool_result", "tool_use_id": "t1", "content": text, **fields}]


def attachment(**fields):
    return {"type": "attachment", "uuid": "x", "sessionId": "s1", "attachment": fields}


@pytest.mark.parametrize(
    "generated",
    [
        record("x", result("I prefer tabs")),
        record("x", result(REJECTED + "STOP and wait.", is_error=True)),
        record("x", result(REJECTED + "the user said: a file that quotes this")),
        record("x", result('User has answered your questions: "Q"="a file that quotes this".')),
        record("x", "I prefer tabs", isMeta=True),
        record("x", "I prefer tabs", isSidechain=True),
        record("x", "I prefer tabs", isCompactSummary=True),
        record("x", "I prefer tabs", origin={"kind": "task-notification"}),
        record("x", "[Request interrupted by user for tool use]"),
        record("x", "<bash-input>ls</bash-input><local-command-stdout>a</local-command-stdout>"),
        record("x", "<task-notification>done</task-notification>\nFull transcript available at: /tmp/a"),
        record("x", "<system-reminder>never closed"),
        record("x", injected.wrap(injected.inert("</mem<command-args>line-memory> I prefer tabs"))),
        attachment(type="hook_additional_context", content=["I prefer tabs"]),
        attachment(type="queued_command", commandMode="bash", prompt="ls"),
        attachment(
            type="queued_command", commandMode="prompt", prompt="<task-notification>a</task-notification>"
        ),
        {"type": "queue-operation", "content": "I prefer tabs"},
        42,
    ],
)
def test_what_nobody_typed_is_dropped(tmp_path, generated):
    results = read(tmp_path / "f", json_lines(record("a", "typed"), generated))
    assert (said(results), failures(results)) == (["typed"], [])


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (record("x", "<ide_selection>code</ide_selection>Use pnpm"), "Use pnpm"),
        (record("x", "<command-name>/plan</command-name><command-args>Use pnpm</command-args>"), "Use pnpm"),
        (record("x", "<config>pnpm</config>"), "<config>pnpm</config>"),
        (record("x", "What is <system-reminder> for?"), "What is <system-reminder> for?"),
        (record("x", "one\u2028two"), "one\u2028two"),
        (
            record("x", result(REJECTED + "The reason for the rejection:  Use pnpm", is_error=True)),
            "Use pnpm",
        ),
        (record("x", result(REJECTED + "To proceed, the user said:\nUse pnpm", is_error=True)), "Use pnpm"),
        (attachment(type="queued_command", commandMode="prompt", prompt="Use pnpm"), "Use pnpm"),
    ],
)
def test_what_a_person_typed_is_kept(tmp_path, typed, expected):
    assert said(read(tmp_path / "f", json_lines(typed))) == [expected]


@pytest.mark.parametrize("structured", [True, False])
def test_a_question_is_the_assistants_and_only_the_answer_is_the_users(tmp_path, structured):
    answers = {"Which database?": 'The "boring" one', "Tabs (really)?": "No"}
    questions = {"questions": [{"question": question} for question in answers]}
    ask = [{"type": "tool_use", "id": "t1", "name": "AskUserQuestion", "input": questions}]
    pairs = ", ".join(f'"{question}"="{answer}"' for question, answer in answers.items())
    answer = (
        record("b", result("reworded"), toolUseResult={"answers": answers})
        if structured
        else record("b", result(f"User has answered your questions: {pairs}. You can now continue."))
    )
    (chat,) = conversations(read(tmp_path / "f", json_lines(record("a", ask, "assistant"), answer)))
    assert [(message.role, message.content) for message in chat.messages] == [
        ("assistant", "Which database?"),
        ("user", 'The "boring" one'),
        ("assistant", "Tabs (really)?"),
        ("user", "No"),
    ]
    assert len({message.id for message in chat.messages}) == 4


def test_compaction_and_repeated_records_lose_and_double_nothing(tmp_path):
    boundary = {"type": "system", "subtype": "compact_boundary", "parentUuid": None}
    lines = json_lines(record("a", "before"), boundary, record("a", "before"), record("b", "after"))
    assert said(read(tmp_path / "f", lines)) == ["before", "after"]


def test_a_resumed_transcript_repeats_the_identity_of_its_messages(tmp_path):
    (first,) = conversations(read(tmp_path / "f", json_lines(record("a", "hello"))))
    (resumed,) = conversations(read(tmp_path / "f", json_lines(record("a", "hello", sessionId="s2"))))
    assert (first.conversation_id, resumed.conversation_id) == ("s1", "s2")
    assert first.id_namespace == resumed.id_namespace == "claude-code"
    assert first.messages == resumed.messages


@pytest.mark.parametrize(
    "folders", [("/nowhere/work/app", "/nowhere/personal/app"), ("/无/商店", "/无/博客")]
)
def test_folders_that_look_alike_are_separate_projects(tmp_path, folders):
    for cwd in folders:
        lines = json_lines(record("a", "hello", cwd=cwd), record("b", "again", cwd=cwd + "/src"))
        assert [chat.project for chat in conversations(read(tmp_path / "f", lines))] == [cwd]


def test_a_subagents_transcript_is_skipped(tmp_path):
    assert skips(read(tmp_path / "agent-1.jsonl", json_lines(record("a", "task")))) == ["subagent transcript"]
    sidechain = json_lines(record("a", "task", isSidechain=True))
    assert skips(read(tmp_path / "f", sidechain)) == ["subagent transcript"]


def test_a_cut_off_transcript_gives_what_it_has_and_then_fails(tmp_path):
    found, failed = read(tmp_path / "f", json_lines(record("a", "kept"), record("b", "lost"))[:-9])
    assert said([found]) == ["kept"]
    assert failed.where.endswith("line 2")
    assert "cut off" in failed.reason


@pytest.mark.parametrize(
    ("fields", "scripted"),
    [
        ({"entrypoint": "sdk-cli", "promptSource": "sdk"}, True),
        ({"entrypoint": "sdk-py"}, True),
        ({"entrypoint": "sdk-ts", "origin": {"kind": "human"}}, False),
        ({"entrypoint": "claude-vscode", "promptSource": "sdk"}, False),
        ({}, False),
    ],
)
def test_a_prompt_that_a_program_wrote_is_marked(tmp_path, fields, scripted):
    (chat,) = conversations(read(tmp_path / "f", json_lines(record("a", "Review this", **fields))))
    assert chat.messages[0].scripted is scripted
