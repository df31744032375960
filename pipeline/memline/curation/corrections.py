"""Changes that a person makes to a memory. The timeline works out what follows from them."""

from dataclasses import dataclass, replace
from itertools import combinations

from memline.domain.memory import MemoryType, Origin, Status
from memline.domain.records import LinkKind, Record, Saying, Wording, new_id
from memline.errors import InvalidInputError
from memline.store.memories import loader
from memline.store.memories.editor import Editor
from memline.text.end_dates import lasts_until
from memline.text.words import is_respelling


@dataclass(frozen=True, slots=True, kw_only=True)
class Amendment:
    """None leaves a part as it is. `vector` comes with `content`, and an empty `reason` removes it."""

    content: str | None = None
    vector: bytes | None = None
    type: MemoryType | None = None
    tags: list[str] | None = None
    reason: str | None = None


def edit(editor: Editor, record: Record, change: Amendment) -> list[Record] | None:
    """Only words that mean something else count as saying it.

    If the judge has to see it again, returns the memories whose verdicts no longer hold.
    """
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
    wording = shown
    former: list[Record] | None = None
    if change.content and "text" in changed:
        digest = editor.user.wording_digest(record.project, shown.person, change.content)
        if digest == shown.digest or is_respelling(shown.content, change.content):
            former = None if digest == shown.digest else []
        else:
            former, reason = _drop_verdicts(editor, record), None
            for old in record.wordings.values():
                old.digest = None
            wording = replace(shown, id=new_id(), cues=None, general=False, merged_from=None)
        _take_digest(editor, record, digest)
        wording.digest, wording.content, wording.vector = digest, change.content, change.vector
    if wording is shown:
        _relabel(editor, record, change)
    else:
        record.wordings[wording.id] = wording
        _say(editor, record, wording, Origin.EDIT, change.type or kind, typed=True)
    wording.tags = tags if change.tags is None else change.tags
    wording.reason = (reason if change.reason is None else change.reason) or None
    editor.note(record, "edited", ", ".join(changed), wording=wording if "text" in changed else None)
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
    if record.refined_by:
        raise InvalidInputError(
            f"{record.id[:8]} is shown through {record.refined_by[:8]}; `memline unmerge` parts them"
        )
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


def unmerge(editor: Editor, record: Record, named: str) -> tuple[list[Record], list[Record]]:
    """Undo the merge of the memory that `named` was the id of, or else every merge into this one.

    Returns the memories that it has become, and those whose verdicts on it no longer hold.
    """
    groups = _merged_in(record)
    if not record.id.startswith(named):
        groups = [each for each in groups if any(wording.id.startswith(named) for wording in each)] or groups
    refined = [other for link, other in editor.links(record) if link.kind is LinkKind.REFINES]
    if not groups and not refined:
        raise InvalidInputError(f"nothing has been merged with {record.id[:8]}, so there is nothing to undo")
    former = editor.linked(record) if groups else []
    parts = [record, *([editor.split(record, each) for each in groups] or editor.open(r.id for r in refined))]
    for other in former:
        link = editor.link_between(record, other)
        if link and link.kind in (LinkKind.RETRACTS, LinkKind.COEXISTS, LinkKind.APART):
            for part in parts[1:]:
                editor.link(part, other, link.kind, link.reason)
        else:
            editor.unlink(record, other)
    for one, other in combinations(parts, 2) if groups else ((record, part) for part in parts[1:]):
        editor.unlink(one, other)
        editor.link(one, other, LinkKind.APART, "a person undid their merge")
    for part in parts[1:]:
        editor.note(record, "unmerged", other_id=part.id)
        editor.note(part, "unmerged", other_id=record.id)
    return parts, former


def part_from_scope(editor: Editor, records: list[Record], project: str | None) -> list[Record]:
    """Ready memories for a move. Returns them with the general ones that are shown through them.

    What they superseded where they were stays superseded, and so do they.
    """
    going = editor.open(each.id for record in records for each in (record, *record.generals))
    for record in going:
        for other in editor.linked(record):
            link = editor.link_between(record, other)
            if link is None or other in going or other.project == project:
                continue
            if link.kind is LinkKind.REPLACES and other.project == record.project:
                editor.overrule(other, by=record)
                editor.overrule(record, by=other)
            elif link.kind is LinkKind.REFINES or (
                link.kind is LinkKind.UNSURE and project and other.project
            ):
                editor.unlink(record, other)
        for key, saying in record.sayings.items():
            # What was said in a conversation still goes when that conversation's project is forgotten.
            if saying.conversation_id is None:
                record.sayings[key] = replace(saying, project=project)
        editor.note(record, "moved", "to a project" if project else "out of its project")
    return going


def _merged_in(record: Record) -> list[list[Wording]]:
    """The wordings of each memory that was merged into it. A wording that an edit brought in is its own."""
    typed = {s.wording_id for s in record.sayings.values() if s.origin is Origin.EDIT and s.fingerprint}
    groups: dict[str, list[Wording]] = {record.id: []}
    for wording in sorted(record.wordings.values(), key=lambda each: record.first_saying(each).moment):
        own = wording.id in typed or record.id not in record.wordings
        origin = wording.merged_from or (record.id if own else wording.id)
        groups.setdefault(origin, []).append(wording)
    return [each for each in groups.values() if each][1:]


def _relabel(editor: Editor, record: Record, change: Amendment) -> None:
    """A type, tags and a reason are worked out from all that was said, so all of it is changed."""
    record.reviewed_at = editor.now
    for wording in record.wordings.values():
        wording.tags = wording.tags if change.tags is None else []
        wording.reason = wording.reason if change.reason is None else None
    if change.type:
        record.downgraded = False
        for key, saying in record.sayings.items():
            record.sayings[key] = _typed_as(editor, record.wordings[saying.wording_id], saying, change.type)


def _typed_as(editor: Editor, wording: Wording, saying: Saying, kind: MemoryType) -> Saying:
    end = lasts_until(wording.content, saying.said_at, editor.timeline.temporary_life)
    return replace(saying, type=kind, lasts_until=end if kind is MemoryType.TEMPORARY else None)


def _say(
    editor: Editor, record: Record, wording: Wording, origin: Origin, kind: MemoryType, *, typed: bool = False
) -> None:
    """Without a fingerprint, a saying only vouches for words that came from elsewhere."""
    said_at = editor.next_moment(record)
    key = editor.user.digest(origin, record.id, said_at.isoformat())
    saying = Saying(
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
    record.sayings[key] = _typed_as(editor, wording, saying, kind)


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
