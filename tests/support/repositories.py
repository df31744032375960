"""Real git repositories."""

import os
import subprocess

_ALONE = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def git(folder, *arguments):
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    command = ["git", *author, "-C", folder, *arguments]
    subprocess.run(command, env=os.environ | _ALONE, check=True, capture_output=True)


def repository(folder):
    (folder / "src").mkdir(parents=True)
    git(folder, "init", "--initial-branch=main")
    git(folder, "commit", "--allow-empty", "--message", f"Start {folder}")
    return folder.resolve()


def clone(source, folder, url):
    """As if it had come from `url`."""
    git(source, "clone", source, folder)
    git(folder, "remote", "set-url", "origin", url)
    return folder.resolve()
