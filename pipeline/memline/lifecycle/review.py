"""The review list, and a person's answers to it."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta

from memline.config.settings import Settings
from memline.domain.memory import MemoryType, Origin, ReviewItem, ReviewReason, Status
from memline.domain.records import LinkKind, Record, Saying
from memline.errors import ChangedError, InvalidInputError
from memline.lifecycle.job_run import JobRun
from memline.runtime.parts import Runtime
from memline.store.memories import loader, review_queue
from memline.store.memories.editor import Editor


def count_waiting(run: JobRun) -> None:
    """The list is worked out when it is asked for, so the job only says how long it has grown."""
    with run.runtime.database.read() as connection:
        run.counts.update(review_queue.counts(connection, _criteria(run.runtime.settings, run.now)))


def size(runtime: Runtime, user: str, project: str | None) -> int:
    return len(_entries(runtime, user, project))


def items(runtime: Runtime, user: str, project: str | None, shown: slice) -> list[ReviewItem]:
    chosen = _entries(runtime, user, project)[shown]
    with runtime.database.read() as connection:
        records = loader.records(connection, user, {each for _, ids in chosen for each in ids})
    found = []
    for reason, ids in chosen:
        if records.keys() >= set(ids):
            in_order = sorted(
                map(records.__getitem__, ids), key=lambda r: runtime.timeline.last_word(r).moment
            )
            *older, newer = (record.as_memory() for record in in_order)
            found.append(ReviewItem(newer, reason, older[0] if older else None))
    return found


def confirm(editor: Editor, record: Record) -> None:
    status = editor.timeline.standing(record, editor.links, editor.now).status
    if status not in (Status.ACTIVE, Status.REFINED):
        raise InvalidInputError(f"memory {record.id} is {status}; `memline restore` brings it back")
    _vouch_for(editor, record)
    editor.note(record, "confirmed")


def keep_both(editor: Editor, one: Record, other: Record) -> None:
    """The verdict is stored, so that no judge links the two again."""
    if _relink(editor, one, other, LinkKind.COEXISTS, "a person said that both are true"):
        for record, partner in ((one, other), (other, one)):
            editor.note(record, "reviewed", "both are true", other_id=partner.id)


def let_newer_replace(editor: Editor, one: Record, other: Record) -> None:
    timeline = editor.timeline
    older, newer = sorted((one, other), key=lambda record: timeline.last_word(record).moment)
    if older.project and newer.project and older.project != newer.project:
        raise InvalidInputError("memories of two different projects cannot replace each other")
    _vouch_for(editor, newer)
    if older.is_users and not newer.is_users:
        # The person makes a model's words their own, as of when those were said.
        said = timeline.last_word(newer)
        key = editor.user.digest(Origin.RESTORE, said.id)
        newer.sayings[key] = replace(said, id=key, origin=Origin.RESTORE, fingerprint=None)
    if timeline.successor(older, [newer]) is None:
        raise InvalidInputError(
            f"a temporary memory cannot replace a lasting one; `memline promote {newer.id}` makes it last"
        )
    changed = _relink(editor, older, newer, LinkKind.REPLACES, "a person said that the newer replaces it")
    if changed and older.project != newer.project:
        editor.note(older, "reviewed", "the newer replaces it", other_id=newer.id)
    if older.project and not newer.project:
        # A verdict alone never lets a user-wide memory retire a project's.
        older.overruled.append(timeline.last_word(newer).said_at)


def let_older_replace(editor: Editor, one: Record, other: Record) -> None:
    """The person says the older one again, which makes it the newer."""
    older, newer = sorted((one, other), key=lambda record: editor.timeline.last_word(record).moment)
    said_at = editor.next_moment(newer)
    key = editor.user.digest(Origin.RESTORE, older.id, said_at.isoformat())
    older.sayings[key] = Saying(
        id=key,
        wording_id=older.wording.id,
        origin=Origin.RESTORE,
        type=older.type,
        confidence=1.0,
        said_at=said_at,
        quote=older.wording.content,
        end=len(older.wording.content),
        project=older.project,
    )
    editor.note(older, "confirmed")
    let_newer_replace(editor, older, newer)


def if_unsettled(answer: Callable[[Editor, Record, Record], None]) -> Callable[..., None]:
    """Some answers change neither memory, so their versions cannot tell that one was given."""

    def checked(editor: Editor, one: Record, other: Record) -> None:
        link = editor.link_between(one, other)
        kind = link and link.kind
        if kind is LinkKind.COEXISTS or (kind is LinkKind.REPLACES and one.project != other.project):
            raise ChangedError("that pair has been settled since it was read")
        answer(editor, one, other)

    return checked


def _entries(runtime: Runtime, user: str, project: str | None) -> list[tuple[ReviewReason, tuple[str, ...]]]:
    """In the order of `ReviewReason`. A memory in a pair comes up for no other reason."""
    criteria = replace(_criteria(runtime.settings, runtime.clock()), user=user, project=project)
    with runtime.database.read() as connection:
        found = review_queue.entries(connection, criteria)
    paired = {each for pair in found[ReviewReason.UNSURE_PAIR] for each in pair}
    return [
        (reason, ids)
        for reason in ReviewReason
        for ids in found[reason]
        if len(ids) > 1 or ids[0] not in paired
    ]


def _criteria(settings: Settings, now: datetime) -> review_queue.Criteria:
    return review_queue.Criteria(
        least_confidence=settings.prune_confidence,
        recalled_above=settings.min_confidence,
        unreviewed_since=now - timedelta(days=settings.review_days),
    )


def _vouch_for(editor: Editor, record: Record) -> None:
    """Doubt is lifted from what was said. No source is added, so the memory keeps its place in time."""
    record.reviewed_at = editor.now
    if record.confidence <= editor.timeline.min_confidence:
        lasting = record.type is not MemoryType.TEMPORARY
        fitting = [s for s in record.sayings.values() if not lasting or s.type is not MemoryType.TEMPORARY]
        last = max(fitting, key=lambda saying: saying.moment)
        record.sayings[last.id] = replace(last, confidence=1.0)


def _relink(editor: Editor, one: Record, other: Record, kind: LinkKind, reason: str) -> bool:
    link = editor.link_between(one, other)
    if link and link.kind is kind:
        return False
    editor.unlink(one, other)
    editor.link(one, other, kind, reason)
    return True
