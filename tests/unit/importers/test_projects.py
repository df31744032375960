import shutil
import subprocess
import sys

import pytest

from memline.domain.events import check_id
from memline.importers.git_files import plain_remote
from memline.importers.projects import project_of
from tests.support.exports import write
from tests.support.repositories import git, repository


def test_a_folder_belongs_to_its_repositorys_root(tmp_path):
    roots = [repository(tmp_path / name / "app") for name in ("work", "personal")]
    assert [project_of(str(root / "src")) for root in roots] == [str(root) for root in roots]


def test_a_worktree_belongs_to_its_main_repository_and_a_submodule_to_itself(tmp_path):
    main = repository(tmp_path / "app")
    git(main, "worktree", "add", "../fix")
    write(main / "lib/.git", "gitdir: ../.git/modules/lib\n")
    assert project_of(str(tmp_path / "fix")) == str(main)
    assert project_of(str(main / "lib")) == str(main / "lib")


def test_a_worktree_that_was_moved_by_hand_still_belongs(tmp_path):
    git(main := repository(tmp_path / "app"), "worktree", "add", "../fix")
    assert project_of(str((tmp_path / "fix").rename(tmp_path / "moved"))) == str(main)


@pytest.mark.parametrize("entry", ["{main}/.git/worktrees/fix", "{main}/.git", "worktrees/own"])
def test_a_shipped_git_file_cannot_name_another_repository(tmp_path, entry):
    git(main := repository(tmp_path / "app"), "worktree", "add", "../fix")
    write(tmp_path / "download/.git", f"gitdir: {entry.format(main=main)}")
    write(tmp_path / "download/worktrees/own/gitdir", str(tmp_path / "download/.git"))
    write(tmp_path / "download/worktrees/own/commondir", str(main / ".git"))
    assert project_of(str(tmp_path / "download")) == str(tmp_path / "download")


@pytest.mark.parametrize("place", ["app/.claude/worktrees/fix", "app-fix", "fix", "app.worktrees/fix"])
@pytest.mark.parametrize("how", ["deleted", "removed", "merged"])
def test_a_worktree_that_is_gone_belongs_to_its_repository(tmp_path, place, how):
    main, worktree = repository(tmp_path / "app"), tmp_path / place
    git(main, "worktree", "add", "-b", "fix", worktree)
    git(worktree, "commit", "--allow-empty", "--message", "Fix")
    shutil.rmtree(worktree) if how == "deleted" else git(main, "worktree", "remove", worktree)
    if how == "merged":
        git(main, "merge", "fix")
        git(main, "branch", "--delete", "fix")
    assert project_of(str(worktree / "src"), branch="fix") == str(main)


@pytest.mark.parametrize("branch", ["main", "other", ""])
def test_a_neighbour_that_is_gone_is_not_taken_for_a_worktree(tmp_path, branch):
    repository(tmp_path / "app")
    assert project_of(str(tmp_path / "app-v2"), branch=branch) == str(tmp_path / "app-v2")


@pytest.mark.parametrize(
    "url",
    [
        "git@GitHub.com:acme/shop.git",
        "https://me:secret@github.com/Acme/shop/",
        "ssh://git@github.com:22/acme/shop",
    ],
)
def test_a_remote_is_the_same_however_it_is_reached(url):
    assert plain_remote(url) == "github.com/acme/shop"


def test_dotfiles_in_git_do_not_make_one_project_of_the_home_folder(tmp_path, monkeypatch):
    home = repository(tmp_path / "home")
    monkeypatch.setenv("HOME", str(home))
    assert project_of(str(home / "src")) == str(home / "src")


@pytest.mark.parametrize(
    ("cwd", "expected"),
    [("/nowhere//a/./b/../c/", "/nowhere/a/c"), ("c:/Users/ana/app/", "C:\\Users\\ana\\app")],
)
def test_a_folder_that_is_not_here_is_its_normalised_path(cwd, expected):
    assert project_of(cwd) == expected


def test_paths_that_cannot_be_ids_become_distinct_ids():
    paths = [f"/a/{'x' * 300}", f"/b/{'x' * 300}", "/a\0", "/a\udcff"]
    assert len({check_id(project_of(path)) for path in paths}) == len(paths)


def test_finding_a_project_loads_nothing_heavy():
    code = "import sys, memline.importers.projects; sys.exit('pydantic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
