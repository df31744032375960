"""The forms that change memories."""

import re
from collections import defaultdict
from typing import Annotated, Any

from fastapi import Form, Request, Response

from memline import ChangedError, InvalidInputError, MemoryType, Status
from memline.server.page.action import Action, Chosen, Field, Version
from memline.server.page.memories import memory_page
from memline.server.page.visitor import page_router
from memline.text.words import normalise_tags

router = page_router()

# A `#` starts a tag, but the one in `c#` does not.
_BETWEEN_TAGS = re.compile(r"[,，、;；]|[#＃](?=\w)")
_OVERTAKEN = (
    "nothing was saved, because this memory has changed since you opened the form. "
    "It now reads as above. Save again to put your version in its place"
)


@router.post("/memories/{memory_id}/edit")
def save_edit(
    request: Request,
    action: Action,
    memory_id: str,
    version: Version,
    type: Annotated[MemoryType, Form()],
    content: Field = "",
    tags: Field = "",
    reason: Field = "",
) -> Response:
    memory = action.memline.get(memory_id, user=action.user)
    sent: dict[str, Any] = {
        "content": content.replace("\r\n", "\n").strip(),
        "type": type,
        "tags": normalise_tags(_BETWEEN_TAGS.split(tags)),
        "reason": reason.strip(),
    }
    changed = {name for name, value in sent.items() if (value or None) != (getattr(memory, name) or None)}
    if not changed:
        return action.done("unchanged", [memory.id])
    # New words would drop the reason that the form still shows.
    given = {name: sent[name] for name in changed | {"reason"}}
    try:
        edited = action.memline.edit(memory.id, if_unchanged=version, user=action.user, **given)
    except InvalidInputError as error:
        draft = {"content": content, "type": type, "tags": tags, "reason": reason}
        status, words = (409, _OVERTAKEN) if isinstance(error, ChangedError) else (422, str(error))
        return memory_page(
            request, action.visitor, memory.id, draft, status=status, problem=words, after_edit=action.back
        )
    if memory.status is not Status.ACTIVE and edited.status is Status.ACTIVE:
        return action.done("revived", [edited.id])
    return action.done("reworded" if changed == {"content"} else "changed", [edited.id])


@router.post("/pin")
def set_pins(action: Action, chosen: Chosen, pinned: Annotated[bool, Form()] = True) -> Response:
    if not chosen:
        return action.done("none-chosen")
    memories = [action.memline.get(each, user=action.user) for each in chosen]
    changed = [each.id for each in memories if each.pinned != pinned]
    for each in changed:
        action.memline.pin(each, pinned=pinned, user=action.user)
    return action.done(("pinned" if pinned else "unpinned") if changed else "unchanged", changed)


@router.post("/move")
def move(action: Action, chosen: Chosen, project: Field = "") -> Response:
    if not chosen:
        return action.done("none-chosen")
    return _moved(action, {project: chosen})


@router.post("/move-back")
def move_back(action: Action, chosen: Chosen, was: Chosen) -> Response:
    places = (each.partition(":") for each in was)
    return _moved(
        action,
        {
            project: [each for n, each in enumerate(chosen) if str(n) in left.split()]
            for left, _, project in places
        },
    )


@router.post("/memories/{memory_id}/profile")
def set_in_profile(action: Action, memory_id: str, included: Annotated[bool, Form()] = True) -> Response:
    change = action.memline.add_to_profile if included else action.memline.remove_from_profile
    return action.done("profiled" if included else "unprofiled", [change(memory_id, user=action.user).id])


@router.post("/memories/{memory_id}/promote")
def make_decision(action: Action, memory_id: str, version: Version) -> Response:
    return action.done(
        "promoted", [action.memline.promote(memory_id, if_unchanged=version, user=action.user).id]
    )


@router.post("/memories/{memory_id}/restore")
def bring_back(action: Action, memory_id: str, version: Version) -> Response:
    return action.done(
        "restored", [action.memline.restore(memory_id, if_unchanged=version, user=action.user).id]
    )


@router.post("/memories/{memory_id}/unmerge")
def separate(action: Action, memory_id: str) -> Response:
    return action.done("parted", [each.id for each in action.memline.unmerge(memory_id, user=action.user)])


def _moved(action: Action, wanted: dict[str, list[str]]) -> Response:
    """`wanted` has the memories for each project, and the user-wide ones under no name."""
    found = {to: [action.memline.get(each, user=action.user) for each in ids] for to, ids in wanted.items()}
    moved: list[str] = []
    left = defaultdict(list)
    for project, memories in found.items():
        if going := [each for each in memories if (each.project or "") != project]:
            action.memline.move([each.id for each in going], project=project, user=action.user)
        for each in going:
            left[each.project or ""].append(str(len(moved)))
            moved.append(each.id)
    was = [f"{' '.join(places)}:{project}" for project, places in left.items()]
    return action.done("moved" if moved else "unchanged", moved, was=was)
