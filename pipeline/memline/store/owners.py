"""Whose a row is, in any table."""

from sqlalchemy import ColumnElement, Table, select

from memline.store.tables.users import users


def owned_by(table: Table, user: str) -> ColumnElement[bool] | None:
    """The condition for a user's rows: their own `user_id`, or their parent's. None if no user owns any."""
    if table is users:
        return users.c.id == user
    if "user_id" in table.c:
        return table.c.user_id == user
    for column in table.c:
        for key in column.foreign_keys:
            if key.column.table is not table and (parents := owned_by(key.column.table, user)) is not None:
                return column.in_(select(key.column).where(parents))
    return None
