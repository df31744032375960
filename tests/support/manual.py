"""The project's Markdown pages, and the blocks of code in them."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), ROOT / "training/README.md"])
_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def page_name(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page):
    """Each block's language and text."""
    return _BLOCK.findall(page.read_text("utf-8"))


def prose(page):
    return _BLOCK.sub("", page.read_text("utf-8"))


def commands(language, text):
    """The arguments of each `memline` command in a block, and the output that the block shows for it."""
    if language == "console":
        found = re.findall(r"^\$ memline (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE)
    elif language == "sh":
        found = [(line, None) for line in re.findall(r"^(?:\w+=\S+ )*memline (.*?)&?$", text, re.MULTILINE)]
    else:
        found = []
    return [(shlex.split(line, comments=True), shown) for line, shown in found]
