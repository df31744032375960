"""Whatever the manual points to is there: pages, headings, files and commands."""

import os
import re

import pytest
import typer.main

from memline.cli.app import app
from tests.support.manual import PAGES, ROOT, blocks, commands, page_name, prose

CODE = ("pipeline", "workers", "schedules", "benchmarks", "examples", "ops", "training")
each_page = pytest.mark.parametrize("page", PAGES, ids=page_name)


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings}


def links(page):
    return [each for each in re.findall(r"\]\(([^)\s]+)\)", prose(page)) if "://" not in each]


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@each_page
def test_every_link_leads_to_a_file_and_a_heading(page):
    assert [link for link in links(page) if not resolves(link, page)] == []


def test_the_map_leads_to_every_page():
    the_map = ROOT / "docs/README.md"
    linked = {os.path.normpath(the_map.parent / link) for link in links(the_map)}

    assert {str(page) for page in ROOT.glob("docs/**/*.md")} - linked == {str(the_map)}


def test_every_page_that_the_code_names_exists():
    files = [ROOT / "Makefile", ROOT / "docker-compose.yml", ROOT / "pyproject.toml"]
    for folder in CODE:
        files += [
            each for each in (ROOT / folder).rglob("*") if each.suffix in (".py", ".yml", ".html", ".sh")
        ]
    named = {
        name for each in files for name in re.findall(r"\bdocs/[\w/-]+\.\w+[#\w-]*", each.read_text("utf-8"))
    }

    assert named
    assert [name for name in named if not resolves(name, ROOT / "README.md")] == []


@pytest.mark.parametrize("name", ["ARCHITECTURE.md", "CONTRIBUTING.md"])
def test_the_guides_to_the_code_name_only_files_that_exist(name):
    paths = re.findall(r"`([\w.]+/[\w./]*)`", re.sub(r"(?m)^\|.*", "", prose(ROOT / name)))

    assert paths
    assert [p for p in paths if not ((ROOT / p).exists() or (ROOT / "pipeline/memline" / p).exists())] == []


def test_each_name_on_the_map_is_in_its_rows_folder():
    rows = re.findall(r"^\| (`.*?) \|(.*)", prose(ROOT / "ARCHITECTURE.md"), re.MULTILINE)
    missing = []
    for row in rows:
        folders, names = (re.findall(r"`(.+?)`", cell) for cell in row)
        for name in names:
            places = [ROOT / "pipeline/memline" / folder / name for folder in folders]
            if not any(place.exists() or place.with_suffix(".py").exists() for place in places):
                missing.append((folders, name))

    assert rows
    assert missing == []


def test_the_architecture_places_every_package():
    packages = [each.parent.name for each in ROOT.glob("pipeline/memline/*/__init__.py")]

    assert [name for name in packages if f"`{name}/`" not in prose(ROOT / "ARCHITECTURE.md")] == []


def test_every_command_in_an_example_has_the_options_that_it_is_given():
    root = typer.main.get_command(app)
    examples = [arguments for page in PAGES for block in blocks(page) for arguments, _ in commands(*block)]
    unknown = []
    for arguments in examples:
        command = root.commands[arguments[0]]
        if hasattr(command, "commands") and arguments[1:]:
            command = command.commands[arguments[1]]
        known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
        unknown += [
            (arguments[0], each) for each in arguments if re.match(r"--?\w", each) and each not in known
        ]

    assert examples
    assert unknown == []
