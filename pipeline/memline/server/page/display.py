"""Times and projects as a person reads them."""

import re
from collections import Counter
from datetime import datetime

from memline.text.clock import MACHINE_ZONE, in_zone, is_undated

_PATH = re.compile(r"[/\\~]|[A-Za-z]:[/\\]")


class Display:
    def __init__(self, zone: str | None, projects: list[str]) -> None:
        self._zone = zone or MACHINE_ZONE
        self.projects = dict(sorted(_short_names(projects).items(), key=lambda each: each[1].casefold()))
        """Each project's name, with what it is shown as."""

    def local(self, moment: datetime) -> datetime:
        return in_zone(moment, self._zone)

    def day(self, moment: datetime) -> str:
        local = self.local(moment)
        return "undated" if is_undated(moment) else f"{local.day} {local:%b %Y}"

    def minute(self, moment: datetime) -> str:
        return "undated" if is_undated(moment) else f"{self.day(moment)}, {self.local(moment):%H:%M}"

    def zone(self, now: datetime) -> str:
        return f"{self.local(now):%Z}" if self._zone == MACHINE_ZONE else self._zone

    def project(self, name: str) -> str:
        return self.projects.get(name, name)


def _short_names(projects: list[str]) -> dict[str, str]:
    """A folder is shown by as much of its end as tells it from the others."""
    endings = {name: _endings(name) for name in projects}
    sharing = Counter(ending for each in endings.values() for ending in set(each))
    return {name: next((each for each in own if sharing[each] == 1), name) for name, own in endings.items()}


def _endings(name: str) -> list[str]:
    """Shortest first. One that skips folders comes before any that spells them out."""
    if not _PATH.match(name) or not (parts := [each for each in re.split(r"[/\\]", name) if each]):
        return [name]
    near = ["/".join(parts[-count:]) for count in (1, 2)]
    return [*near, *(f"{part}/…/{parts[-1]}" for part in reversed(parts[:-2])), name]
