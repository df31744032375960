from tests.support.exports import conversations, json_lines, read, said, skips


def line(kind, **payload):
    return {"timestamp": "2026-03-01T10:00:00Z", "type": kind, "payload": payload}


def model_input(text):
    return line("response_item", type="message", role="user", content=[{"type": "input_text", "text": text}])


def three_times(text):
    item = {"type": "UserMessage", "content": [{"type": "text", "text": text}]}
    return [
        model_input(text),
        line("event_msg", type="user_message", message=text),
        line("event_msg", type="item_completed", item=item),
    ]


META = line("session_meta", id="s1", cwd="/nowhere/app", source="cli")


def test_a_turn_counts_once_and_saying_it_again_counts_again(tmp_path):
    compacted = line("compacted", replacement_history=[model_input("summary")["payload"]])
    lines = json_lines(META, model_input("injected"), *three_times("yes"), compacted, *three_times("yes"))
    (chat,) = conversations(read(tmp_path / "f", lines))
    assert [(message.id, message.content) for message in chat.messages] == [
        ("user-1", "yes"),
        ("user-2", "yes"),
    ]
    assert (chat.conversation_id, chat.project) == ("s1", "/nowhere/app")


def test_without_events_the_models_input_is_read_less_what_was_injected(tmp_path):
    texts = ["<environment_context>zsh</environment_context>", "# AGENTS.md instructions for /a", "Use uv"]
    assert said(read(tmp_path / "f", json_lines(META, *map(model_input, texts)))) == ["Use uv"]
    header = {"id": "s1", "timestamp": "2025-05-01T10:00:00Z", "instructions": None}
    bare = json_lines(header, *(model_input(text)["payload"] for text in texts))
    assert said(read(tmp_path / "f", bare)) == ["Use uv"]


def test_a_subagents_rollout_is_skipped(tmp_path):
    meta = line("session_meta", id="s2", source={"subagent": "review"})
    assert skips(read(tmp_path / "f", json_lines(meta, META, *three_times("Review")))) == [
        "subagent transcript"
    ]


def test_the_prompts_of_a_scripted_run_are_marked(tmp_path):
    for source, scripted in (("exec", True), ("cli", False)):
        lines = json_lines(line("session_meta", id="s1", source=source), *three_times("Review"))
        assert conversations(read(tmp_path / "f", lines))[0].messages[0].scripted is scripted
