"""The examples of the README and the start pages run, in order, and print what the pages show."""

import json
import os
import re
import shutil
import zipfile

import pytest

from tests.support.commands import run
from tests.support.exports import chatgpt_chat, claude_code_record, json_lines
from tests.support.manual import ROOT, blocks, commands, page_name

FIRST_PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/start/*.md"))]
# `open` serves until it is stopped. The review page's own tests run it.
ENDLESS = ("open",)


@pytest.fixture
def reader(tmp_path, monkeypatch, open_memline):
    """Someone in a repository, who has used Claude Code and has downloaded an export."""
    for folder in ("Downloads", "app/.git", "claude/projects/app"):
        (tmp_path / folder).mkdir(parents=True)
    monkeypatch.setenv("MEMLINE_MODEL_CACHE", str(open_memline().settings.model_cache))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path / "app")
    shutil.copytree(ROOT / "examples/demo", "examples/demo")
    asked = claude_code_record("m1", "Why did the upload test hang?", cwd=str(tmp_path / "app"))
    (tmp_path / "claude/projects/app/s1.jsonl").write_text(json_lines(asked))
    said = (
        "I live in Lisbon. Any tips for my first sourdough?",
        "Let the dough rest for twelve hours in the fridge.",
    )
    with zipfile.ZipFile(tmp_path / "Downloads/export.zip", "w") as export:
        export.writestr("conversations.json", json.dumps([chatgpt_chat(*said, title="Weekend bread")]))


def pattern(shown):
    """Ids and dates differ from run to run, and `...` stands for any lines."""
    general = re.sub(r"\b[0-9a-f]{8}\b|\d{4}\\-\d\d\\-\d\d|\d\d:\d\d", r"\\S+", re.escape(shown))
    return general.replace(re.escape("..."), "(?s:.*)")


@pytest.mark.parametrize("page", FIRST_PAGES, ids=page_name)
def test_the_examples_of_a_first_page_work(page, reader):
    names, ran = {}, 0
    for language, text in blocks(page):
        if language == "python":
            exec(text, names)
            ran += 1
        for arguments, shown in commands(language, text):
            if arguments[0] in ENDLESS:
                continue
            agreement = ["--yes"] if arguments[0] == "setup" else []
            printed = run(*map(os.path.expanduser, arguments), *agreement).stdout
            assert shown is None or re.fullmatch(pattern(shown.strip()), printed.strip()), printed
            ran += 1
    assert ran
