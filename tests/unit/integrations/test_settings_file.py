import json
import stat
from pathlib import Path

import pytest

from memline import InvalidInputError
from memline.integrations.assistants.catalogue import claude_code
from memline.integrations.assistants.invocation import Invocation
from memline.integrations.assistants.settings_file import read
from memline.integrations.hooks.call import EVENTS
from memline.integrations.hooks.launcher import PYTHON

COMMAND = PYTHON[0]
THEIRS = {
    "model": "opus",
    "hooks": {
        "Stop": [{"hooks": [{"type": "command", "command": "say 完成"}]}],
        "SessionEnd": [
            {"matcher": "clear", "hooks": [{"type": "command", "command": "tidy && memline hook"}]}
        ],
        "PreCompact": [
            {
                "hooks": [
                    {"type": "prompt", "prompt": "it's time"},
                    {"command": "echo it's"},
                    {"command": "memline hook --home /x | tee"},
                ]
            }
        ],
    },
    "env": {"Z": "1", "A": "2"},
}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "settings.json"


def install(file):
    return claude_code(file).adding_hooks(Invocation(Path("/a home"))).make()


def uninstall(file):
    return claude_code(file).removing_hooks().make()


def commands(file, event):
    groups = json.loads(file.read_bytes())["hooks"][event]
    return [hook.get("command") for group in groups for hook in group["hooks"]]


@pytest.mark.parametrize(("indent", "newline"), [(2, "\n"), (4, "\r\n"), ("\t", "\n")])
def test_installing_and_uninstalling_gives_back_the_same_bytes(file, indent, newline):
    original = (json.dumps(THEIRS, indent=indent, ensure_ascii=False) + "\n").replace("\n", newline).encode()
    file.write_bytes(original)
    assert install(file)
    assert all(commands(file, event).count(COMMAND) == 1 for event in EVENTS)
    assert commands(file, "SessionEnd") == ["tidy && memline hook", COMMAND]
    assert uninstall(file)
    assert file.read_bytes() == original


@pytest.mark.parametrize("content", [None, b"", b" \n", b"\xef\xbb\xbf{}"])
def test_a_second_install_does_not_touch_the_file(file, content):
    if content is not None:
        file.write_bytes(content)
    assert install(file)
    written = file.stat().st_ino
    assert not install(file)
    assert file.stat().st_ino == written
    uninstall(file)
    assert json.loads(file.read_bytes()) == {}


def test_uninstalling_creates_no_file(file):
    assert not uninstall(file)
    assert not file.exists()


@pytest.mark.parametrize(
    "old", ["memline hook", "MEMLINE_HOME='/a b' '/old venv/python3' -E -m memline hook"]
)
def test_a_hook_from_another_installation_is_updated_in_its_place(file, old):
    group = {"hooks": [{"type": "command", "command": old, "timeout": 5}, {"command": "other hook"}]}
    file.write_text(json.dumps({"hooks": {"SessionStart": [group]}}))
    install(file)
    assert commands(file, "SessionStart") == [COMMAND, "other hook"]
    assert read(file)["hooks"]["SessionStart"][0]["hooks"][0]["timeout"] == 5
    uninstall(file)
    assert read(file) == {"hooks": {"SessionStart": [{"hooks": [{"command": "other hook"}]}]}}


def test_a_link_stays_a_link_and_its_file_keeps_its_permissions(file, tmp_path):
    target = tmp_path / "dotfiles" / "claude.json"
    target.parent.mkdir()
    target.write_text('{"note": "half an emoji: \\ud83d"}')
    target.chmod(0o640)
    file.symlink_to(target)
    install(file)
    assert file.is_symlink()
    assert stat.S_IMODE(target.stat().st_mode) == 0o640
    assert read(target)["note"] == "half an emoji: \ud83d"
    assert commands(target, "SessionEnd") == [COMMAND]
    assert list(target.parent.iterdir()) == [target]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n  "model": "opus",\n}', "not valid JSON at line"),
        (b"// mine\n{}", "no comments"),
        (b'{"hooks": {}, "hooks": {}}', "'hooks' twice"),
        (b"[]", "one JSON object"),
        (b'{"hooks": []}', '"hooks" that is not an object'),
        (b'{"hooks": {"SessionEnd": {}}}', '"hooks.SessionEnd" that is not a list'),
        ("{}".encode("utf-16"), "not UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_refused_with_its_cause_and_left_alone(file, content, cause):
    file.write_bytes(content)
    with pytest.raises(InvalidInputError, match=cause):
        install(file)
    assert file.read_bytes() == content


def test_a_read_only_file_is_not_replaced(file):
    file.write_text("{}")
    file.chmod(0o444)
    with pytest.raises(InvalidInputError, match="read-only"):
        install(file)
    assert file.read_text() == "{}"
