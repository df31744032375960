"""Addresses that let in whoever holds them: webhooks, signed URLs and connection strings."""

import re

from memline.text.patterns import deferred
from memline.text.redaction.mark import masked
from memline.text.redaction.named import stands_in
from memline.text.redaction.shapes import looks_random

_URL = deferred(r"://[!#-&(-;=?-_a-~]++")
_GRANTS_ACCESS = deferred(
    r"hook|/trigger|/invite|/reset|/magic|/verify|/token|/ingest|/key|/bot\d|hc-ping|/ping/|/push/|/private-"
    r"|infura|alchemy|quiknode",
    re.IGNORECASE,
)
_SEGMENT = deferred(r"(?<=[/:])(?P<value>[\w@-]{16,}+)(?!\.\w)", re.ASCII)
_SHORT_HOOK = deferred(r"/hooks/catch/\d+/(?P<value>\w+)", re.ASCII)
_PARAMETER = deferred(r"[?&;#](?P<name>[\w.-]{1,40})=(?P<value>[\w%+/=~.-]{7,}[\w=])", re.ASCII)
_SIGNING_NAME = deferred(
    r"(?:.*[_-])?(?:sig|sign|hmac|auth|code|key|jwt|sas|ticket|otp|appid|session|sid|credential)|.*signature",
    re.IGNORECASE,
)
_NAMING_NAME = deferred(r".*id|list|v|q|ref|page|cursor|utm_.*", re.IGNORECASE)
_USER_AS_KEY = deferred(r"://(?P<value>[\w-]{20,}+)(?=:?@)", re.ASCII)
_CONNECTIONS = tuple(
    deferred(pattern, re.ASCII)
    for pattern in (
        r"(?<![\w.-])[\w.-]{1,64}+:(?P<value>[!-~]{1,128}?)@(?:tcp[46]?|unix)\(",
        r"(?:jdbc:oracle:\w{1,8}:|(?:sqlplus|expdp|impdp) )\w{1,64}/(?P<value>[!-?A-~]{1,128}+)@",
        r"(?<![!#-&(-<>-_a-~])(?!mailto:|npm:|sips?:|acct:|from:|to:|cc:|e?mail:)[a-z][\w.-]{0,63}+:"
        r"(?P<value>(?=[!-?A-~]{0,128}[\dA-Z])[!-.0-9;-?A-~]{6,128}+)@(?!sha\d)(?=[a-z][\w.-]|\d+\.\d+\.\d+\.)",
    )
)


def without_url_secrets(text: str) -> str:
    if "://" in text:
        text = _URL.sub(lambda url: _closed(url[0]), text)
    if "@" in text:
        for connection in _CONNECTIONS:
            text = masked(connection, text, lambda found: not stands_in(found["value"]))
    return text


def _closed(url: str) -> str:
    url = masked(_USER_AS_KEY, url, _is_opaque)
    if _GRANTS_ACCESS.search(url) and not url.startswith(("://github.com/", "://gitlab.com/")):
        url = masked(_SHORT_HOOK, masked(_SEGMENT, url, _is_opaque), bool)
    return masked(_PARAMETER, url, _signs)


def _is_opaque(found: re.Match[str]) -> bool:
    value = re.sub("[_@-]", "", found["value"])
    return looks_random(value) or (
        not value.isdigit() and re.fullmatch(r"[\da-fA-F]{16,}", value) is not None
    )


def _signs(found: re.Match[str]) -> bool:
    value = found["value"]
    if _SIGNING_NAME.fullmatch(found["name"]):
        return _is_opaque(found) or (len(value) >= 16 and any(map(str.isdigit, value)))
    return (
        not _NAMING_NAME.fullmatch(found["name"])
        and len(value) >= 24
        and "%2" not in value
        and looks_random(value)
    )
