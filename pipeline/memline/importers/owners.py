"""Whose a chat is, when an application's log holds the chats of many people."""

from collections.abc import Sequence

from memline.domain.events import is_users, named_user, owner_of


def owner(record: dict[str, object]) -> object:
    """Raises InvalidInputError if the chat and its messages name several people."""
    return owner_of(record) or record.get("user")


def by_person(turns: Sequence[object], *, one_chat: bool) -> list[list[object]]:
    """Part bare messages into one list for each person. A reply goes with whom it names, or else answers.

    Unless they are known to be `one_chat`, a user's message that names nobody is not the last speaker's.
    """
    speakers = [named_user(turn)[1] for turn in turns if is_users(turn)]
    people: dict[str | None, list[object]] = {name: [] for name in speakers if name}
    current = next(iter(people), None)
    for turn in turns:
        _, name = named_user(turn)
        if name in people and name is not None:
            current = name
        elif is_users(turn) and not one_chat:
            current = None
        people.setdefault(current, []).append(turn)
    return list(people.values())
