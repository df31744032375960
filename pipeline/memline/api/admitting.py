"""Keys to the HTTP server."""

from memline.api.base import Base
from memline.errors import InvalidInputError, NotFoundError
from memline.store import keys
from memline.store.keys import Key
from memline.text.words import clip, storable

_NAME_LENGTH = 80


class Admitting(Base):
    def create_key(self, *, user: str | None = None, service: bool = False, name: str | None = None) -> str:
        """A key to one user's memories or, with `service`, to everyone's. Only its hash is stored."""
        if service == (user is not None):
            raise InvalidInputError("a key is either for one user or for a service; give one of the two")
        owner = None if service else self._user(user)
        label = clip(storable(name), _NAME_LENGTH) if name else None
        with self._runtime.database.write(durable=True) as connection:
            return keys.add(connection, owner, label, self._runtime.clock())

    def keys(self, *, user: str | None = None) -> list[Key]:
        """The keys of one user or, by default, all of them, oldest first. Revoked ones are included."""
        with self._runtime.database.read() as connection:
            return keys.listed(connection, None if user is None else self._user(user))

    def revoke_key(self, key: str) -> Key:
        """End a key, given whole or by its id, and every sign-in that was made with it."""
        with self._runtime.database.write(durable=True) as connection:
            revoked = keys.revoke(connection, keys.id_of(storable(key.strip())), self._runtime.clock())
        if revoked is None:
            raise NotFoundError("there is no such key; `memline keys list` shows their ids")
        return revoked
