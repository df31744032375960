"""Who may come in: keys for programs, and one-time links and sessions for browsers."""

import hmac
from datetime import timedelta

from memline.runtime.parts import Runtime
from memline.store import Connection, keys
from memline.store.keys import Key, SignIn

__all__ = ["LINK_LIFE", "Gate", "SignIn"]

LINK_LIFE = timedelta(minutes=5)


class Gate:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.own_secret = keys.new_secret()
        """A service key that is stored nowhere, so it ends with this process however that ends."""
        self.own_key = Key(keys.id_of(self.own_secret), None, None, runtime.clock())
        self.session_life = timedelta(hours=runtime.settings.session_hours)

    def key(self, secret: str) -> Key | None:
        if hmac.compare_digest(keys.digest(secret), keys.digest(self.own_secret)):
            return self.own_key
        with self._runtime.database.read() as connection:
            return keys.by_secret(connection, secret)

    def is_metrics_key(self, secret: str) -> bool:
        own = self._runtime.settings.metrics_key
        return own is not None and hmac.compare_digest(keys.digest(secret), keys.digest(own))

    def link(self, sign_in: SignIn, base_url: str) -> str:
        return f"{base_url.rstrip('/')}/enter?token={self._add(sign_in, LINK_LIFE, is_link=True)}"

    def take_link(self, token: str) -> SignIn | None:
        with self._runtime.database.write() as connection:
            return self._if_key_lives(connection, keys.take_link(connection, token, self._runtime.clock()))

    def start_session(self, sign_in: SignIn, prefix: str) -> str:
        """Its token, which begins with `prefix`."""
        return self._add(sign_in, self.session_life, is_link=False, prefix=prefix)

    def session(self, token: str) -> SignIn | None:
        with self._runtime.database.read() as connection:
            return self._if_key_lives(connection, keys.session(connection, token, self._runtime.clock()))

    def end_sessions(self, sign_in: SignIn) -> None:
        """All that began this way, because one browser may hold several."""
        with self._runtime.database.write(durable=True) as connection:
            keys.end_sessions(connection, sign_in)

    def _add(self, sign_in: SignIn, life: timedelta, *, is_link: bool, prefix: str = "") -> str:
        now = self._runtime.clock()
        with self._runtime.database.write() as connection:
            keys.drop_expired(connection, now)
            return keys.add_sign_in(connection, sign_in, is_link=is_link, until=now + life, prefix=prefix)

    def _if_key_lives(self, connection: Connection, sign_in: SignIn | None) -> SignIn | None:
        if sign_in and (sign_in.key_id == self.own_key.id or keys.is_live(connection, sign_in.key_id)):
            return sign_in
        return None
