"""The one way to change memories: load records, change them in place, then save.

Saving works out every affected status, writes the history of that, withdraws derived records that
no longer hold, and counts the change for the caches. `overdue.age` is a short cut, under the
same lock, for the changes that come with time alone.
"""

from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, or_

from memline.domain.memory import Status
from memline.domain.records import LinkKind, MemoryLink, Record, Saying, Wording, new_id
from memline.domain.timeline import Timeline, connected
from memline.store import users
from memline.store.database import in_chunks, insert_rows
from memline.store.memories import derived, loader, writer
from memline.store.queue import arrivals
from memline.store.tables.memories import history

_STATUS_ACTIONS = {Status.ACTIVE: "revived"}
# The kinds of link that a later verdict may take the place of, and with what.
_OVERRIDDEN_BY = {
    LinkKind.UNSURE: (LinkKind.REPLACES, LinkKind.REFINES),
    LinkKind.APART: (LinkKind.REPLACES,),
}


class Editor:
    """Holds the user's lock from its creation to the end of the connection's transaction. Save once."""

    def __init__(
        self, connection: Connection, user: str, timeline: Timeline, now: datetime, actor: str
    ) -> None:
        self.connection = connection
        self.user = users.lock(connection, user)
        self.timeline = timeline
        self.now = now
        self.actor = actor
        self.superseded = 0
        self._records: dict[str, Record] = {}
        self._links: defaultdict[str, dict[str, MemoryLink]] = defaultdict(dict)
        self._opened: set[str] = set()
        self._unsettled: set[str] = set()
        self._merged_into: dict[str, str] = {}
        self._erased: set[str] = set()
        self._before = writer.Rows()
        self._notes: list[dict[str, Any]] = []

    def open(self, ids: Iterable[str]) -> list[Record]:
        """Those of the user's records that exist, ready to be changed."""
        wanted = list(dict.fromkeys(map(self.survivor, ids)))
        self._fetch(wanted)
        found = [self._records[each] for each in wanted if each in self._records]
        self._fetch_links([record.id for record in found])
        self._unsettled.update(record.id for record in found)
        return found

    def survivor(self, memory_id: str) -> str:
        while memory_id in self._merged_into:
            memory_id = self._merged_into[memory_id]
        return memory_id

    def add(self, record: Record) -> None:
        self._records[record.id] = record
        self._opened.add(record.id)
        self._unsettled.add(record.id)

    def is_new(self, record: Record) -> bool:
        return (record.id,) not in self._before.memories

    def note(
        self,
        record: Record,
        action: str,
        detail: str | None = None,
        *,
        other_id: str | None = None,
        wording: Wording | None = None,
    ) -> None:
        """Add to a memory's history. A memory's text goes in `wording`, never in `detail`."""
        self._notes.append(
            {"memory_id": record.id, "at": self.now, "action": action, "actor": self.actor}
            | {"detail": detail, "other_id": other_id, "wording_id": wording and wording.id}
        )

    def link_between(self, one: Record, other: Record) -> MemoryLink | None:
        return self._links[one.id].get(other.id)

    def link(self, one: Record, other: Record, kind: LinkKind, reason: str | None) -> None:
        """In a refinement, `other` is the one that says more."""
        specific_id = other.id if kind is LinkKind.REFINES else None
        self._put_link(MemoryLink(min(one.id, other.id), max(one.id, other.id), kind, reason, specific_id))

    def unlink(self, one: Record, other: Record) -> None:
        self._links[one.id].pop(other.id, None)
        self._links[other.id].pop(one.id, None)

    def linked(self, record: Record) -> list[Record]:
        """The records that it has a verdict with, ready to be changed."""
        return self.open(list(self._links[record.id]))

    def links(self, record: Record) -> list[tuple[MemoryLink, Record]]:
        """Its links, each with the record at the other end, for reading."""
        self._fetch_links([record.id])
        self._fetch(self._links[record.id])
        return [(link, self._records[other]) for other, link in self._links[record.id].items()]

    def read_ahead(self, records: Iterable[Record]) -> None:
        """Fetch together what `links` would fetch for each of them in turn."""
        ids = [record.id for record in records]
        self._fetch_links(ids)
        self._fetch({other for each in ids for other in self._links[each]})

    def rivals(self, record: Record) -> list[Record]:
        """The records that replace it or that it replaces, in any scope."""
        return [other for link, other in self.links(record) if link.kind is LinkKind.REPLACES]

    def next_moment(self, record: Record) -> datetime:
        """Now, or just after its last rival if that is later, so that a person's word always counts."""
        against = (LinkKind.REPLACES, LinkKind.RETRACTS)
        others = [other for link, other in self.links(record) if link.kind in against]
        said = [each.last_said_at for each in (record, *others)] + record.overruled
        return max(self.now, max(said) + timedelta(microseconds=1))

    def merge(self, kept: Record, merged: Record, reason: str | None) -> None:
        if self.is_new(merged):
            for note in self._notes:
                if note["memory_id"] == merged.id and note["action"] == "added":
                    note |= {"action": "merged", "detail": reason}
        else:
            self.note(kept, "merged", reason, wording=merged.wording)
        kept.overruled = _overruled_by_others(kept, merged) + _overruled_by_others(merged, kept)
        for wording in merged.wordings.values():
            wording.merged_from = merged.id
        kept.wordings |= merged.wordings
        kept.sayings |= merged.sayings
        kept.pinned |= merged.pinned
        kept.in_profile = merged.in_profile if kept.in_profile is None else kept.in_profile
        kept.used_at = max(filter(None, (kept.used_at, merged.used_at)), default=None)
        for other_id, link in self._remove(merged).items():
            if other_id != kept.id:
                self._put_link(link.moved(merged.id, kept.id))
        self._merged_into[merged.id] = kept.id

    def split(self, record: Record, wordings: list[Wording]) -> Record:
        """Move some wordings, with their sayings, to a record of their own, under the id that they had."""
        former_id = wordings[0].merged_from or wordings[0].id
        part_id = new_id() if former_id == record.id else former_id
        part = Record(id=part_id, project=record.project, stored_at=record.stored_at)
        part.wordings = {wording.id: record.wordings.pop(wording.id) for wording in wordings}
        said = [key for key, saying in record.sayings.items() if saying.wording_id in part.wordings]
        part.sayings = {key: record.sayings.pop(key) for key in said}
        part.overruled = list(record.overruled)
        for wording in part.wordings.values():
            wording.general, wording.merged_from = False, None
        self.add(part)
        return part

    def overrule(self, record: Record, *, by: Record, sayings: Container[str] | None = None) -> None:
        """Keep the effect that a rival's sayings have on a record, for when they or the verdict are gone."""
        for saying in self.timeline.weighty(by, against=record):
            # Only the time is kept, which would win a tie that the saying lost by its position.
            then = record.until(saying.said_at)
            lost = then is not None and saying.moment <= self.timeline.last_word(then).moment
            if (sayings is None or saying.id in sayings) and not lost:
                record.overruled.append(saying.said_at)

    def erase(self, record: Record, sayings: Iterable[Saying], *, overrule: bool) -> None:
        """Remove sayings, any wording that they leave unsaid, and the record if nothing is left.

        With `overrule`, what they superseded stays superseded.
        """
        gone = {saying.id for saying in sayings}
        if overrule:
            retracted = [other for _, other in self.links(record)] if record.is_request else []
            rivals = [each for each in self.rivals(record) if each.project == record.project]
            for rival in self.open(each.id for each in retracted + rivals):
                self.overrule(rival, by=record, sayings=gone)
        record.sayings = {key: saying for key, saying in record.sayings.items() if key not in gone}
        said = {saying.wording_id for saying in record.sayings.values()}
        if record.wordings.keys() - said:
            record.wordings = {key: wording for key, wording in record.wordings.items() if key in said}
            self._erased.add(record.id)
            for link in list(self._links[record.id].values()):
                self._put_link(replace(link, reason=None), force=True)
        if not record.sayings:
            self._remove(record)
        elif all(wording.general for wording in record.wordings.values()):
            record.wording.general = False

    def save(self) -> None:
        self._settle()
        after = writer.Rows()
        for record in self._records.values():
            after.add_record(record)
        for linked in self._links.values():
            for link in linked.values():
                after.add_link(link)
        if after != self._before:
            writer.store_changed(self.connection, self._before, after, self.user.id, self.user.changes + 1)
            derived.withdraw(self.connection, self._outdated(after))
            self._hand_over()
            writer.delete_missing(self.connection, self._before, after)
            deletion = bool(self._before.memories.keys() - after.memories.keys())
            users.count_change(self.connection, self.user, deletion=deletion)
        self._save_history()

    def _fetch(self, ids: Iterable[str]) -> None:
        missing = [each for each in ids if each not in self._records and (each,) not in self._before.memories]
        for record in loader.records(self.connection, self.user.id, missing).values():
            self._records[record.id] = record
            self._before.add_record(record)
            arrivals.pull_back(self.connection, record, self.now)

    def _fetch_links(self, ids: Iterable[str]) -> None:
        missing = set(ids) - self._opened
        self._opened |= missing
        for link in loader.links_of(self.connection, missing):
            if (link.first_id, link.second_id) not in self._before.links:
                self._before.add_link(link)
                self._put_link(link)

    def _put_link(self, link: MemoryLink, *, force: bool = False) -> None:
        standing = self._links[link.first_id].get(link.second_id)
        if force or standing is None or link.kind in _OVERRIDDEN_BY.get(standing.kind, ()):
            self._links[link.first_id][link.second_id] = self._links[link.second_id][link.first_id] = link

    def _remove(self, record: Record) -> dict[str, MemoryLink]:
        del self._records[record.id]
        linked = self._links.pop(record.id, {})
        for other_id in linked:
            del self._links[other_id][record.id]
        self._unsettled.update(linked)
        return linked

    def _settle(self) -> None:
        self.open(arrivals.memories_ahead(self.connection, self.user.id, self.now))
        # Rivals bear on a record by their sayings, so one step is enough. Refinements form chains.
        ids = self._unsettled | {other for each in self._unsettled for other in self._links[each]}
        near = self.open(sorted(ids))
        self._fetch({other for record in near for other in self._links[record.id]})
        records = connected(near, self.links, LinkKind.REFINES)
        for record in records:
            before = self._before.memories.get((record.id,))
            if before and record.last_said_at > before["last_said_at"]:
                record.downgraded, record.archived_at = False, None
        for record in records:
            self._stand(record)
        for record in records:
            record.generals = []
        for record in records:
            if record.refined_by:
                self._records[record.refined_by].generals.append(record)

    def _stand(self, record: Record) -> None:
        status, by, since = self.timeline.standing(record, self.links, self.now)
        successor = by if status is Status.SUPERSEDED else None
        if status != record.status:
            link = self._links[record.id].get(by or "")
            reason = link.reason if link else None
            self.note(record, _STATUS_ACTIONS.get(status, status.value), reason, other_id=by)
            self.superseded += status in (Status.SUPERSEDED, Status.RETRACTED)
            if successor:
                self.note(self._records[successor], "replaced", reason, other_id=record.id)
        record.status, record.superseded_by, record.superseded_at = status, successor, since
        record.refined_by = by if status is Status.REFINED else None

    def _outdated(self, after: writer.Rows) -> set[str]:
        """Stored memories whose text or status is no longer what a summary or anchor was made from."""
        respelled = {
            row["memory_id"]
            for key, row in self._before.wordings.items()
            if after.wordings.get(key, row)["content"] != row["content"]
        }
        return respelled | {
            key[0]
            for key, row in self._before.memories.items()
            if key[0] in self._erased
            or any(row[name] != after.memories.get(key, {}).get(name) for name in ("wording_id", "status"))
        }

    def _hand_over(self) -> None:
        for merged_id in self._merged_into:
            kept_id = self.survivor(merged_id)
            if (merged_id,) in self._before.memories and kept_id in self._records:
                derived.hand_over(self.connection, merged_id, kept_id)
                for column in (history.c.memory_id, history.c.other_id):
                    self.connection.execute(
                        history.update().where(column == merged_id).values({column: kept_id})
                    )

    def _save_history(self) -> None:
        notes = [note | {"memory_id": self.survivor(note["memory_id"])} for note in self._notes]
        insert_rows(self.connection, history, [note for note in notes if note["memory_id"] in self._records])
        # A judge's reason may repeat either statement.
        for chunk in in_chunks(self._erased):
            concerned = or_(history.c.memory_id.in_(chunk), history.c.other_id.in_(chunk))
            self.connection.execute(history.update().where(concerned).values(detail=None))


def _overruled_by_others(record: Record, partner: Record) -> list[datetime]:
    """Once two former rivals are one memory, what either said must not overrule it."""
    own = {saying.said_at for saying in partner.sayings.values()} - set(partner.overruled)
    return [at for at in record.overruled if at not in own]
