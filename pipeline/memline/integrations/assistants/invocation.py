"""How an assistant's settings name memline."""

import re
from pathlib import Path
from typing import NamedTuple

from memline.integrations.hooks.launcher import PYTHON

_VARIABLE = re.compile(r"\w+=")


class Invocation(NamedTuple):
    home: Path
    user: str | None = None

    def words(self, *command: str) -> list[str]:
        """They need no PATH and no active virtual environment. A link to Python stays, as that is the venv.

        The home and the user are options, because any project can set variables.
        """
        user = ["--user", self.user] if self.user else []
        return [*PYTHON, "-m", "memline", *command, "--home", str(self.home), *user]


def options_of(words: list[str], command: str) -> dict[str, str] | None:
    """The options and variables of `memline COMMAND`, from any installation. None if it is anything else,
    such as a longer command of the person's that includes it.
    """
    start = next((n for n, word in enumerate(words) if not _VARIABLE.match(word)), len(words))
    variables = dict(word.split("=", 1) for word in words[:start])
    if command not in words[start + 1 :]:
        return None
    end = words.index(command, start + 1)
    (program, *flags), options = words[start:end], words[end + 1 :]
    as_module = flags[-2:] == ["-m", "memline"] and all(flag.startswith("-") for flag in flags[:-2])
    if not (as_module or (Path(program).stem == "memline" and not flags)):
        return None
    if len(options) % 2 or not all(name.startswith("--") for name in options[::2]):
        return None
    return variables | dict(zip(options[::2], options[1::2], strict=True))
