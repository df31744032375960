"""Keys and sign-ins. A secret is 256 random bits, so one fast hash keeps it safe."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, bindparam, select

from memline.store.tables.keys import api_keys, sign_ins

_PREFIX = "mlk"
_KEYS = select(*(api_keys.c[name] for name in ("id", "user_id", "name", "created_at", "revoked_at")))
_LIVE = _KEYS.where(api_keys.c.revoked_at.is_(None))
_BY_DIGEST = _LIVE.where(api_keys.c.digest == bindparam("digest"))
_SIGN_IN = (sign_ins.c.key_id, sign_ins.c.user_id, sign_ins.c.operator)


@dataclass(frozen=True, slots=True)
class Key:
    """A key, without its secret. A service key has no `user`."""

    id: str
    user: str | None
    name: str | None
    created_at: datetime
    revoked_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class SignIn:
    """Whose memories a browser may see. An `operator` also sees the store's spend and health."""

    key_id: str
    user: str
    operator: bool


def new_secret() -> str:
    """It shows its id, so that a key found in a file can be matched with the list."""
    return f"{_PREFIX}_{secrets.token_hex(6)}_{secrets.token_hex(32)}"


def id_of(given: str) -> str:
    """The id in a secret, or the id itself."""
    return given.removeprefix(f"{_PREFIX}_").partition("_")[0]


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def add(connection: Connection, user: str | None, name: str | None, now: datetime) -> str:
    secret = new_secret()
    row = {"id": id_of(secret), "digest": digest(secret), "user_id": user, "name": name, "created_at": now}
    connection.execute(api_keys.insert(), row)
    return secret


def listed(connection: Connection, user: str | None) -> list[Key]:
    query = _KEYS if user is None else _KEYS.where(api_keys.c.user_id == user)
    return [Key(*row) for row in connection.execute(query.order_by(api_keys.c.created_at, api_keys.c.id))]


def by_secret(connection: Connection, secret: str) -> Key | None:
    row = connection.execute(_BY_DIGEST, {"digest": digest(secret)}).first()
    return Key(*row) if row else None


def is_live(connection: Connection, key_id: str) -> bool:
    return connection.execute(_LIVE.where(api_keys.c.id == key_id)).first() is not None


def revoke(connection: Connection, key_id: str, now: datetime) -> Key | None:
    chosen = api_keys.c.id == key_id
    connection.execute(api_keys.update().where(chosen, api_keys.c.revoked_at.is_(None)), {"revoked_at": now})
    row = connection.execute(_KEYS.where(chosen)).first()
    return Key(*row) if row else None


def add_sign_in(
    connection: Connection, sign_in: SignIn, *, is_link: bool, until: datetime, prefix: str = ""
) -> str:
    token = prefix + secrets.token_urlsafe(32)
    row = {"key_id": sign_in.key_id, "user_id": sign_in.user, "operator": sign_in.operator}
    connection.execute(
        sign_ins.insert(), row | {"digest": digest(token), "is_link": is_link, "expires_at": until}
    )
    return token


def session(connection: Connection, token: str, now: datetime) -> SignIn | None:
    current = (sign_ins.c.digest == digest(token), ~sign_ins.c.is_link, sign_ins.c.expires_at > now)
    row = connection.execute(select(*_SIGN_IN).where(*current)).first()
    return SignIn(*row) if row else None


def take_link(connection: Connection, token: str, now: datetime) -> SignIn | None:
    """One statement, so that of two requests with the same link only one gets it."""
    current = (sign_ins.c.digest == digest(token), sign_ins.c.is_link, sign_ins.c.expires_at > now)
    row = connection.execute(sign_ins.delete().where(*current).returning(*_SIGN_IN)).first()
    return SignIn(*row) if row else None


def end_sessions(connection: Connection, sign_in: SignIn) -> None:
    alike = sign_ins.delete().filter_by(
        key_id=sign_in.key_id, user_id=sign_in.user, operator=sign_in.operator
    )
    connection.execute(alike.where(~sign_ins.c.is_link))


def drop_expired(connection: Connection, now: datetime) -> None:
    connection.execute(sign_ins.delete().where(sign_ins.c.expires_at <= now))
