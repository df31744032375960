"""Changes that a person makes to a memory. Each is a saying, so the timeline works out the rest."""

from dataclasses import dataclass, replace

from memline.domain.memory import MemoryType, Origin, Status
from memline.domain.records import Record, Saying, Wording, new_id
from memline.errors import InvalidInputError
from memline.store.memories import loader
from memline.store.memories.editor import Editor


@dataclass(frozen=True, slots=True, kw_only=True)
class Edit:
    """None leaves a part as it is. `vector` comes with `content`, and an empty `reason` removes it."""

    content: str | None = None
    vector: bytes | None = None
    type: MemoryType | None = None
    tags: list[str] | None = None
    reason: str | None = None


def edit(editor: Editor, record: Record, change: Edit) -> list[Record] | None:
    """Apply an edit. If it changed the meaning, returns the memories whose verdicts no longer hold."""
    shown, kind, tags, reason = record.wording, record.type, record.tags, record.reason
    wanted = {
        "text": (shown.content, change.content),
        "type": (kind, change.type),
        "tags": (tags, change.tags),
        "reason": (reason or "", change.reason),
    }
    changed = [name for name, (old, new) in wanted.items() if new not in (None, old)]
    if not changed:
        return None
    wording, former = shown, None
    if change.content and "text" in changed:
        digest = editor.user.wording_digest(record.project, shown.person, change.content)
        wording = replace(shown, id=new_id(), digest=digest, content=change.content, general=False)
        wording.vector = change.vector
        if digest != shown.digest:
            wording.cues = None
            former = _drop_verdicts(editor, record)
            for old in record.wordings.values():
                old.digest = None
        _take_digest(editor, record, digest)
        record.wordings[wording.id] = wording
    wording.tags = tags if change.tags is None else change.tags
    wording.reason = (reason if change.reason is None else change.reason) or None
    typed = wording is not shown
    _say(editor, record, wording, Origin.EDIT, change.type or kind, typed=typed)
    editor.note(record, "edited", ", ".join(changed), wording=wording if typed else None)
    return former


def pin(editor: Editor, record: Record, pinned: bool) -> None:
    if record.pinned != pinned:
        record.pinned = pinned
        editor.note(record, "pinned" if pinned else "unpinned")


def set_in_profile(editor: Editor, record: Record, included: bool) -> None:
    if included and record.status is not Status.ACTIVE:
        raise InvalidInputError(
            f"{record.id[:8]} is {record.status}; `memline restore` makes it current first"
        )
    if record.in_profile is not included:
        record.in_profile = included
        editor.note(record, "added to profile" if included else "taken from profile")


def promote(editor: Editor, record: Record) -> None:
    if record.type is not MemoryType.TEMPORARY:
        raise InvalidInputError(
            f"only a temporary memory can be promoted, and {record.id[:8]} is a {record.type}; "
            "`memline edit --type` changes any memory's type"
        )
    wording = record.wording
    wording.tags, wording.reason = record.tags, record.reason
    _say(editor, record, wording, Origin.EDIT, MemoryType.DECISION)
    editor.note(record, "promoted")


def restore(editor: Editor, record: Record) -> None:
    if record.status is Status.ACTIVE and not editor.timeline.expired(record, editor.now):
        raise InvalidInputError(f"{record.id[:8]} is active, so there is nothing to restore")
    _say(editor, record, record.wording, Origin.RESTORE, record.type)
    editor.note(record, "restored")
    # Its own entry says what happened, so saving need not add `revived`.
    record.status = Status.ACTIVE


def merge(editor: Editor, kept: Record, merged: Record) -> None:
    """One memory with the sources of both, in the wording of the first."""
    if kept is merged:
        raise InvalidInputError("both ids name the same memory, so there is nothing to merge")
    if kept.project != merged.project:
        raise InvalidInputError(
            "they belong to different projects, or one is user-wide; forget the one that you do not want"
        )
    shown, kind = kept.wording, kept.type
    for wording in merged.wordings.values():
        wording.general = True
    kept.archived_at = merged.archived_at and kept.archived_at
    editor.merge(kept, merged, None)
    if kept.wording is not shown:
        # Only an edit outranks an edit.
        _say(editor, kept, shown, Origin.EDIT, kind)


def _say(
    editor: Editor, record: Record, wording: Wording, origin: Origin, kind: MemoryType, *, typed: bool = False
) -> None:
    """Without a fingerprint, a saying only vouches for words that came from elsewhere."""
    said_at = editor.next_moment(record)
    key = editor.user.digest(origin, record.id, said_at.isoformat())
    record.sayings[key] = Saying(
        id=key,
        wording_id=wording.id,
        origin=origin,
        type=kind,
        confidence=1.0,
        said_at=said_at,
        quote=wording.content,
        end=len(wording.content),
        fingerprint=key if typed else None,
        project=record.project,
    )


def _drop_verdicts(editor: Editor, record: Record) -> list[Record]:
    """They were about the old words. What they decided about the past stays decided."""
    rivals = editor.open(rival.id for rival in editor.rivals(record))
    for rival in rivals:
        if rival.project == record.project:
            editor.overrule(rival, by=record)
            editor.overrule(record, by=rival)
    linked = editor.linked(record)
    for other in linked:
        editor.unlink(record, other)
    return linked


def _take_digest(editor: Editor, record: Record, digest: str) -> None:
    """One scope has one memory for each wording, so a memory that already says this is merged in."""
    for other in editor.open(loader.ids_by_digest(editor.connection, [digest]).values()):
        if other is not record:
            editor.merge(record, other, "edited into the same words")
    for wording in record.wordings.values():
        if wording.digest == digest:
            wording.digest = None
