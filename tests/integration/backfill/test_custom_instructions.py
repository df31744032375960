"""ChatGPT's custom instructions, from an export to the profile."""

import pytest

from tests.support.chats import chat, contents
from tests.support.exports import NOON, chatgpt_node, chatgpt_tree, write

DAY = 86_400
FRENCH, SPELLING = "Always answer in French.", "Always use British spelling."
STYLE = ["Be terse.", "Speak directly.", "Do not waffle.", "Use dry humour.", "Cite your sources."]
CODE = ["Act as a senior engineer.", "Think step by step.", "Show only the changed lines.", "Admit doubt."]
LISTED = "\n- ".join(["## Style", *STYLE]) + "\n\n" + "\n- ".join(["## Code", *CODE])


def instructed(text, day=0):
    content = {"content_type": "user_editable_context", "user_instructions": text}
    nodes = {"given": chatgpt_node("root", "user", "", None, content=content, weight=0)}
    return chatgpt_tree(nodes, "given", id=f"day-{day}", create_time=NOON + day * DAY)


def test_every_instruction_is_kept_apart_and_comes_with_any_request(keyless, tmp_path):
    keyless.backfill(write(tmp_path / "conversations.json", [instructed(LISTED)]), project="shop")

    wanted = sorted([f"Style: {each}" for each in STYLE] + [f"Code: {each}" for each in CODE])
    assert sorted(contents(keyless.memories())) == wanted
    assert sorted(contents(keyless.profile(project="garden"))) == wanted


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("## Never do these:\n- Use emojis", ["Never do these: Use emojis"]),
        ("Avoid:\n\n1. Bullet points\n\nCite your sources.", ["Avoid: Bullet points", "Cite your sources."]),
        ("NEVER\n- Use emojis\n\n**Always**\n- Be brief", ["Always: Be brief", "NEVER: Use emojis"]),
        ("Be brief.\n\nExample:\nUser: I am allergic to shellfish.\nAssistant: Noted.", ["Be brief."]),
        ("Be brief.\n```\nI live in Leeds.\n```", ["Be brief."]),
        ("Cite your sources. I have an exam tomorrow.", ["Cite your sources."]),
        ("NO EMOJIS\nCite your sources.", ["Cite your sources.", "NO EMOJIS"]),
    ],
)
def test_a_line_joins_the_profile_only_as_it_was_meant(keyless, tmp_path, text, wanted):
    keyless.backfill(write(tmp_path / "conversations.json", [instructed(text)]))

    assert sorted(contents(keyless.profile())) == wanted


def test_the_same_list_in_a_chat_is_a_paste(keyless, history):
    keyless.backfill(history(chat(LISTED)))

    assert not keyless.memories()


@pytest.mark.parametrize(
    "used",
    [
        [(SPELLING, 9), (FRENCH, 1)],
        [(FRENCH, 1), (SPELLING, 9)],
        [(SPELLING, 9), (FRENCH, 5), (SPELLING, 1)],
    ],
    ids=["newest first", "oldest first", "changed back"],
)
def test_the_wording_that_was_used_last_is_current(keyless, tmp_path, used):
    export = write(tmp_path / "conversations.json", [instructed(*each) for each in used])

    for again in (False, False, True):
        keyless.backfill(export, again=again)
        assert contents(keyless.memories()) == [SPELLING]


def test_a_later_export_changes_them_and_reading_again_changes_them_back(keyless, tmp_path):
    used = []
    for day, text, again in ((1, FRENCH, False), (5, SPELLING, False), (9, FRENCH, True)):
        used.insert(0, instructed(text, day))
        keyless.backfill(write(tmp_path / "conversations.json", used), again=again)
        assert contents(keyless.memories()) == [text]
