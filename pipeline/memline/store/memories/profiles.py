"""Finding the memories that may be in a profile."""

from sqlalchemy import Connection, or_, select

from memline.domain.memory import Status
from memline.domain.profile import Importance
from memline.store.tables.memories import memories


def ids_by_importance(
    connection: Connection, user: str, project: str | None, min_confidence: float
) -> list[tuple[str, int]]:
    """Most important first, then the surest. A project's own stay inside it, unless a person chose them."""
    chosen = memories.c.importance == Importance.CHOSEN
    query = select(memories.c.id, memories.c.importance).where(
        memories.c.user_id == user,
        memories.c.importance > Importance.NONE,
        memories.c.status == Status.ACTIVE,
        or_(memories.c.confidence > min_confidence, chosen),
        or_(memories.c.project.is_(None), memories.c.project == project if project else chosen),
    )
    order = (memories.c.importance.desc(), memories.c.confidence.desc(), memories.c.first_said_at)
    return [(row.id, row.importance) for row in connection.execute(query.order_by(*order, memories.c.id))]
