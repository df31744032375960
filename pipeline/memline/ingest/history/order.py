"""Where new messages go among those that a conversation has."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime

from memline.store.history.writer import NewMessage


def merged(stored: Mapping[str, datetime], sent: Sequence[str], added: Sequence[NewMessage]) -> list[str]:
    """All the keys in order. A new message goes before the next known one that it was sent with.

    Those that no known one follows go by their time, so that parts may arrive in any order.
    """
    times = {each.key: each.said_at for each in added}
    before: defaultdict[str | None, list[str]] = defaultdict(list)
    waiting: list[str] = []
    known = None
    for key in sent:
        if key in stored:
            before[key], waiting, known = waiting, [], key
        elif key in times:
            waiting.append(key)
    if waiting:
        keys = list(stored)
        rest = keys[keys.index(known) + 1 :] if known else keys
        before[next((key for key in rest if stored[key] > times[waiting[0]]), None)][:0] = waiting
    return [each for key in stored for each in (*before[key], key)] + before[None]
