"""What to call a conversation in a link to it."""

from collections.abc import Iterable
from contextlib import suppress

from memline import Excerpt, InvalidInputError, NotFoundError, Source
from memline.server.page.visitor import Guest


def titles_of(visitor: Guest, quotes: Iterable[Source | Excerpt]) -> dict[str, str]:
    """For each of their conversations that history has: its title, or else what was asked in it."""
    titles = {}
    cited = {each.conversation_id: each.message_id for each in quotes if each.conversation_id}
    for name, message_id in cited.items():
        with suppress(NotFoundError, InvalidInputError):
            kept = visitor.memline.conversation(name, user=visitor.user, around=message_id, before=0, after=0)
            titles[kept.conversation_id] = kept.title or kept.handoff.asked
    return titles
