import subprocess
import sys

import pytest

from memline.domain.events import check_id
from memline.importers.projects import project_of
from tests.support.exports import write


def repository(path):
    (path / ".git").mkdir(parents=True)
    (path / "src").mkdir()
    return path.resolve()


def test_a_folder_belongs_to_its_repositorys_root(tmp_path):
    roots = [repository(tmp_path / name / "app") for name in ("work", "personal")]
    assert [project_of(str(root / "src")) for root in roots] == [str(root) for root in roots]


def test_a_worktree_belongs_to_its_main_repository_and_a_submodule_to_itself(tmp_path):
    main = repository(tmp_path / "app")
    write(main / ".git/worktrees/fix/commondir", "../..\n")
    write(tmp_path / "fix/.git", f"gitdir: {main}/.git/worktrees/fix\n")
    write(main / "lib/.git", "gitdir: ../.git/modules/lib\n")
    assert project_of(str(tmp_path / "fix")) == str(main)
    assert project_of(str(main / "lib")) == str(main / "lib")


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
