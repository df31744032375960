"""A user's row: the key for their hashes, their change counter and their lock."""

import hashlib
import json
import secrets
from dataclasses import dataclass, replace

from sqlalchemy import Column, Connection, Text, bindparam, func, select

from memline.errors import ConfigError
from memline.store.database import upsert
from memline.store.tables import whole_schema
from memline.store.tables.users import properties, users
from memline.text.words import normalise

_EMBEDDING_MODEL = select(properties.c.value).where(properties.c.name == "embedding_model")
_USER = select(users, _EMBEDDING_MODEL.scalar_subquery()).where(users.c.id == bindparam("id"))
_LOCK = select(func.pg_advisory_xact_lock(func.hashtextextended(bindparam("id", type_=Text), 0)))
_CHANGE = users.update().where(users.c.id == bindparam("user"))


@dataclass(frozen=True, slots=True)
class User:
    id: str
    salt: bytes
    changes: int
    last_deletion: int
    embedding_model: str | None
    """The store's, read along with the user so that a long-lived process notices a change."""

    def digest(self, *parts: object) -> str:
        return hashlib.blake2b(json.dumps(parts).encode(), key=self.salt, digest_size=16).hexdigest()

    def wording_digest(
        self, project: str | None, person: str | None, content: str, *, request: bool = False
    ) -> str:
        """A request to forget has the words of what it takes back, and must not pass for saying them."""
        return self.digest(
            "request" if request else "wording", project, person and normalise(person), normalise(content)
        )

    def conversation_key(self, conversation_id: str) -> str:
        return self.digest("conversation", conversation_id)[:16]

    def project_key(self, project: str) -> str:
        return self.digest("project", project)[:16]


def find(connection: Connection, user_id: str) -> User | None:
    """One who was erased is found under their pseudonym, which owns nothing but keyed hashes."""
    for name in (user_id, _pseudonym(user_id)):
        if row := connection.execute(_USER, {"id": name}).first():
            return User(*row)
    return None


def get(connection: Connection, user_id: str) -> User:
    """One who has no row yet gets a stand-in."""
    return find(connection, user_id) or User(user_id, b"", 0, 0, None)


def lock(connection: Connection, user_id: str) -> User:
    """Hold the user until the transaction ends, creating them if need be.

    On SQLite a write transaction excludes every other already.
    """
    if connection.dialect.name == "postgresql":
        connection.execute(_LOCK, {"id": user_id})
    if user := find(connection, user_id):
        if user.id != user_id:  # They were erased, and are back.
            _rename(connection, user.id, user_id)
        return replace(user, id=user_id)
    user = User(user_id, secrets.token_bytes(16), 0, 0, embedding_model(connection))
    connection.execute(users.insert(), {"id": user_id, "salt": user.salt, "changes": 0, "last_deletion": 0})
    return user


def hide_name(connection: Connection, user_id: str) -> None:
    """What is left of an erased user keeps a second import out, and need not say who they were."""
    for column in _naming_columns():
        connection.execute(column.table.delete().where(column == _pseudonym(user_id)))
    _rename(connection, user_id, _pseudonym(user_id))


def remove(connection: Connection, user_id: str) -> None:
    """For a user who owns no row."""
    connection.execute(users.delete().filter_by(id=user_id))


def _pseudonym(user_id: str) -> str:
    return "erased-" + hashlib.blake2b(user_id.encode(), person=b"memline user", digest_size=16).hexdigest()


def _rename(connection: Connection, old: str, new: str) -> None:
    for column in _naming_columns():
        connection.execute(column.table.update().where(column == old).values({column: new}))


def _naming_columns() -> list[Column[str]]:
    return [users.c.id, *(table.c.user_id for table in whole_schema().sorted_tables if "user_id" in table.c)]


def count_change(connection: Connection, user: User, *, deletion: bool) -> None:
    values = {"changes": user.changes + 1} | ({"last_deletion": user.changes + 1} if deletion else {})
    connection.execute(_CHANGE, values | {"user": user.id})


def count_deletion(connection: Connection, user_id: str) -> None:
    """Tell caches that something of the user's is gone."""
    count_change(connection, get(connection, user_id), deletion=True)


def embedding_model(connection: Connection) -> str | None:
    model: str | None = connection.scalar(_EMBEDDING_MODEL)
    return model


def adopt_embedding_model(connection: Connection, model: str) -> str | None:
    """Record the model of the first vectors stored. Returns the one that the store then has."""
    if stored := embedding_model(connection):
        return stored
    first = upsert(connection, properties).on_conflict_do_nothing()
    connection.execute(first, {"name": "embedding_model", "value": model})
    return embedding_model(connection)


def model_revision(connection: Connection, model: str) -> str | None:
    """The publisher's commit that the store's vectors come from. Every process loads that one."""
    revision: str | None = connection.scalar(
        select(properties.c.value).filter_by(name=f"revision of {model}")
    )
    return revision


def adopt_model_revision(connection: Connection, model: str, revision: str) -> None:
    first = upsert(connection, properties).on_conflict_do_nothing()
    connection.execute(first, {"name": f"revision of {model}", "value": revision})


def check_embedding_model(stored: str | None, wanted: str) -> None:
    if stored not in (None, wanted):
        raise ConfigError(
            f"this store's vectors come from {stored}, not {wanted}; set MEMLINE_EMBEDDING_MODEL "
            f"to match it, or move the store with `memline reembed {wanted}`"
        )
