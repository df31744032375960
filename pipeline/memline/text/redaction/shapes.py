"""Tokens that give themselves away by being random, whoever issued them."""

import re

from memline.text.patterns import deferred
from memline.text.redaction.mark import masked

# A URL or a path is matched only to be passed over: its random parts name things.
_TOKEN = deferred(
    r"://[!#-&(-+\--;=?-_a-~]++|(?<![\w+/-])(?:~|\.{1,2})?/[a-z.][a-z._-]{1,30}/[\w./@+-]*+"
    r"|(?<![\w+/-])(?P<value>(?:[\w+/-]{20,}+|[a-zA-Z\d]{12,19}+(?=\.\w{20}))(?:[.~|][\w+/-]{6,}+)*+={0,2})",
    re.ASCII,
)
_LONG_RUN = deferred(r"[\w+/-]{20}", re.ASCII)
_SEPARATOR = deferred(r"[\W_]+")
_PIECE = deferred(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_WORD = deferred(r"(?=[A-Za-z]?[a-z]{0,3}[aeiouy]|[AEIOU])[A-Za-z][a-z]{2,}")
_HEX = deferred(r"(?:0x)?[\da-fA-F]+")
_PREFIXED = deferred(
    r"(?:[A-Za-z][A-Za-z\d]{0,11}[_-]){1,3}(?:[\da-f]{8,}[_-])?[\da-f]{32,}(?:[_-][\da-f]+)?"
    r"|[a-zA-Z]{0,5}[g-zG-Z][\da-f]{32,}|[A-Za-z\d]{12,}\.[\da-f]{32,}|[A-Z]{2,6}[_-](?=[A-Z]*\d)[A-Z\d]{24,}"
)
_PUBLIC_ID = deferred(
    r"(?i:sha\d*|md5|blake\w{0,3}|commit|rev|git|hash|digest"
    r"|checksum|etag|build|release|cache|tmp|temp|backup"
    r"|id|uuid|user|org|team|project|proj|run|job|task|trace|span|req|request|msg|message|call|toolu|srvtoolu"
    r"|resp|chatcmpl|asst|thread|file|msgbatch|cus|price|prod|sub|acct|evt|pi|ch|in|pm|dpl|prj|order|index"
    r"|main|chunk|image|container|snapshot|branch|worktree|agent|node|pk_live|pk_test)[_-]"
    r"|[A-Z]{1,5}_kw[A-Z]"  # GitHub's node ids
    r"|Qm\w{44}$|baf[a-z2-7]{20,}$|k51\w{20,}$|12D3Koo|bc1[a-z\d]{20,}$"  # content and wallet addresses
    r"|0[\dA-HJKMNP-TV-Z]{25}$|c[a-z\d]{24}$"  # ULID, CUID
    r"|AAAA[BCE]"  # SSH public keys
)
_CALLED_PUBLIC = deferred(
    r"(?:(?:\b|_)(?i:id|uuid|cid|commit|hash|checksum|digest|sha\d*|fingerprint|revision|public key|base64)"
    r"|[a-z]I[dD])(?: is| was)?[\W_]{1,5}$"
)
_FILE_ENDING = deferred(r"\.[a-z]{1,5}\b")
_READ = 400


def without_random_tokens(text: str) -> str:
    return masked(_TOKEN, text, _is_token) if _LONG_RUN.search(text) else text


def looks_random(word: str) -> bool:
    """Whether letters and digits change kind too often, and spell too little, to be a name."""
    if not word or _HEX.fullmatch(word := word[:_READ]):
        return False
    pieces = _PIECE.findall(word)
    if word.islower() or word.isupper():
        return sum(piece.isdigit() for piece in pieces) >= 3 and len(pieces) >= len(word) / 6
    spelled = sum(len(piece) for piece in pieces if _WORD.fullmatch(piece))
    return len(pieces) >= len(word) / 3 and spelled < len(word) * 0.55


def _is_token(found: re.Match[str]) -> bool:
    text, start = found.string, found.start()
    if not found["value"] or _PUBLIC_ID.match(value := found["value"][:_READ]):
        return False
    if not (_PREFIXED.fullmatch(value) or _has_random_part(value)):
        return False
    return not (
        _FILE_ENDING.match(text, found.end()) or _CALLED_PUBLIC.search(text, max(0, start - 24), start)
    )


def _has_random_part(value: str) -> bool:
    parts = _SEPARATOR.split(value)
    if "/" in value and sum(part.islower() and part.isalpha() and len(part) > 2 for part in parts) > 1:
        return False
    if any(len(part) >= (16 if part != value else 20) and looks_random(part) for part in parts):
        return True
    # Base64 has separators of its own, which can cut it into short parts.
    mixed = "".join(part for part in parts if not (part.islower() or part.isupper() or part.isdigit()))
    return len(mixed) >= 20 and looks_random(mixed)
