"""The records that an event bears on, found by the digests of their wordings."""

from collections.abc import Iterable

from memline.domain.records import LinkKind, Record, Wording
from memline.store.memories import loader
from memline.store.memories.editor import Editor


class Catalogue:
    def __init__(self, editor: Editor, digests: Iterable[str]) -> None:
        self._editor = editor
        self._ids = loader.ids_by_digest(editor.connection, digests)
        self.separated: list[tuple[Record, Record]] = []
        """General memories that were taken out of specific ones."""
        for record in editor.open(self._ids.values()):
            self._separate_generals(record)

    def __contains__(self, digest: str) -> bool:
        return digest in self._ids

    def add(self, digest: str, record: Record) -> None:
        self._ids[digest] = record.id
        self._editor.add(record)

    def record(self, digest: str) -> Record | None:
        records = self._editor.open([self._ids[digest]] if digest in self._ids else [])
        return records[0] if records else None

    def find(self, digest: str) -> tuple[Record, Wording] | None:
        if (record := self.record(digest)) is None:
            return None
        return next(((record, each) for each in record.wordings.values() if each.digest == digest), None)

    def _separate_generals(self, record: Record) -> None:
        """The first release merged a refinement with what it refined. That is undone when it next matters."""
        for wording in list(record.wordings.values()):
            swallowed = wording.general and not wording.merged_from and wording is not record.wording
            if swallowed and wording.digest:
                general = self._editor.split(record, [wording])
                self._editor.link(general, record, LinkKind.REFINES, None)
                self._ids[wording.digest] = general.id
                self.separated.append((general, record))
