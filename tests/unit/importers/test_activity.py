"""What transcripts' tool calls show of the work."""

import json

import pytest

from memline.importers.formats import claude_code, codex
from memline.importers.formats.activity import Log
from memline.text import injected

BLOCK = injected.wrap("- We deploy on Tuesdays.")


@pytest.mark.parametrize(
    ("command", "output", "failed", "commits"),
    [
        ('git add . && git commit -m "Add \\"x\\""', "", False, ['Add "x"']),
        ("git commit -am 'Tidy' && git push", "[main 1a2b3c4d] Tidy\nrejected", True, ["1a2b3c4 Tidy"]),
        ("git -C app commit -m \"$(cat <<'EOF'\nFix it\n\nBecause.\nEOF\n)\"", "", False, ["Fix it"]),
        ("git commit -m Draft; git commit --amend -m Final", "", False, ["Final"]),
        ("git commit -m 'Refused'", "pre-commit failed", True, []),
        ("git log --grep commit", "[main 1a2b3c4] Old", False, []),
    ],
)
def test_a_commit_counts_once_it_is_made(command, output, failed, commits):
    log = Log()

    log.ran(command, output, failed=failed)

    assert (log.activity() or {}).get("commits", []) == commits


def claude_call(name, given, output="", **result):
    call = {"type": "tool_use", "id": "t", "name": name, "input": given}
    done = {"type": "tool_result", "tool_use_id": "t", "content": output, **result}
    return [
        {"type": "assistant", "message": {"content": [call]}},
        {"type": "user", "message": {"content": [done]}},
    ]


def test_claude_code_gives_its_title_branch_files_unfinished_tasks_and_what_it_was_shown():
    records = [
        {"type": "summary", "summary": "Streaming export", "leafUuid": "u1"},
        {"type": "summary", "summary": "Another conversation", "leafUuid": "elsewhere"},
        {
            "type": "user",
            "uuid": "u1",
            "sessionId": "s",
            "cwd": "/app",
            "gitBranch": "main",
            "message": {"content": "Go"},
        },
        {"type": "attachment", "gitBranch": "stream", "attachment": {"content": [BLOCK]}},
        *claude_call("Edit", {"file_path": "/app/src/export.py"}),
        *claude_call("Edit", {"file_path": "/app/refused.py"}, is_error=True),
        *claude_call("Write", {"file_path": "/home/ana/.claude/plans/plan.md"}),
        *claude_call(
            "TodoWrite", {"todos": [{"content": "Stream", "status": "completed"}, {"content": "Test"}]}
        ),
        *claude_call("TaskCreate", {"subject": "Measure"}, "Task #1 created"),
        *claude_call("TaskCreate", {"subject": "Document"}, "Task #2 created"),
        *claude_call("TaskUpdate", {"taskId": "1", "status": "completed"}),
        *claude_call("TodoWrite", None, is_error=True),
    ]

    [chat] = claude_code.read(records, "s.jsonl")

    assert chat.title == "Streaming export"
    assert chat.activity == {
        "branch": "stream",
        "commits": [],
        "files": ["src/export.py"],
        "todo": ["Test", "Document"],
        "injected": [BLOCK],
    }


def codex_call(name, arguments, output="Exit code: 0"):
    call = {"type": "function_call", "call_id": "c", "name": name, "arguments": json.dumps(arguments)}
    done = {"type": "function_call_output", "call_id": "c", "output": output}
    return [{"type": "response_item", "payload": each} for each in (call, done)]


def test_codex_gives_its_branch_commits_files_and_unfinished_steps():
    records = [
        {"type": "session_meta", "payload": {"id": "s", "cwd": "/app", "git": {"branch": "stream"}}},
        *codex_call(
            "apply_patch", {"input": "*** Begin Patch\n*** Update File: /app/export.py\n*** End Patch"}
        ),
        *codex_call(
            "shell",
            {"command": ["git", "commit", "-m", "Stream it"]},
            '{"output": "[stream 1a2b3c4] Stream it"}',
        ),
        *codex_call("shell", {"command": ["bash", "-lc", "git commit -m Refused"]}, "Exit code: 1"),
        *codex_call("update_plan", {"plan": [{"step": "Stream", "status": "completed"}, {"step": "Test"}]}),
    ]

    [chat] = codex.read(records, "rollout.jsonl")

    assert chat.activity == {
        "branch": "stream",
        "commits": ["1a2b3c4 Stream it"],
        "files": ["export.py"],
        "todo": ["Test"],
        "injected": [],
    }
