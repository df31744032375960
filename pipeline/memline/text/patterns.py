"""Regular expressions that are compiled at first use. Most commands use few, and all would take 0.2 s."""

import re
from typing import cast


class _Deferred:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> object:
        found = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, found)  # From now on Python finds it without coming here.
        return found


def deferred(source: str, flags: int = 0) -> re.Pattern[str]:
    """It has a pattern's methods, but `re`'s own functions do not take it."""
    return cast(re.Pattern[str], _Deferred(source, flags))
