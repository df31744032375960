"""The status and the words for each thing that can go wrong with a request."""

import math
import re
from dataclasses import dataclass, field

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from memline.errors import (
    ChangedError,
    ConfigError,
    InvalidInputError,
    NotFoundError,
    StoreError,
    UnavailableError,
)
from memline.telemetry.logs import log
from memline.text.words import clip, storable

RETRY_SECONDS = 15
_NAMED_FIELD = re.compile(r"[a-z][\w.\[\]]*(?=: | must )")


@dataclass(frozen=True, slots=True)
class Refusal:
    status: int
    detail: str
    field_name: str | None = None
    headers: dict[str, str] = field(default_factory=dict)


def refusal_for(error: Exception) -> Refusal:
    match error:
        case HTTPException():
            return Refusal(error.status_code, error.detail, headers=dict(error.headers or {}))
        case RequestValidationError():
            return _invalid_field(error)
        case NotFoundError():
            # What follows the semicolon is advice for the command line.
            return Refusal(404, storable(str(error).rpartition("; `")[0] or str(error)))
        case ChangedError():
            return Refusal(409, str(error))
        case InvalidInputError():
            named = _NAMED_FIELD.match(str(error))
            return Refusal(422, storable(str(error)), named and named[0])
        case StoreError() | ConfigError():
            # Its message says where the store is, which is for the operator alone.
            log.error("a request could not be served", reason=str(error))
            return _unavailable("the store cannot be used now; the server's log says why")
        case UnavailableError():
            return _unavailable(str(error), error.retry_after)
    return _unavailable(str(error))


def invalid(field_name: str, reason: str) -> RequestValidationError:
    return RequestValidationError([{"loc": ("body", field_name), "msg": reason, "type": "value_error"}])


def _unavailable(detail: str, retry_after: float | None = None) -> Refusal:
    return Refusal(503, detail, headers={"Retry-After": str(math.ceil(retry_after or RETRY_SECONDS))})


def _invalid_field(error: RequestValidationError) -> Refusal:
    """The first problem, without the value that caused it."""
    problem = error.errors()[0]
    place, *path = problem["loc"]
    name = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).lstrip(".")
    name = clip(storable(name), 80) or place
    cause = problem.get("ctx", {}).get("error")
    reason = str(cause) if cause else problem["msg"][0].lower() + problem["msg"][1:]
    if " is not a time" in reason:
        reason = "this" + reason[reason.rindex(" is not a time") :]
    return Refusal(422, f"{name}: {storable(reason)}", name)
