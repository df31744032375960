"""Telling a speaker's name from an account's id."""

import re

_ACCOUNT = re.compile(
    r".*[@:|].*|.*\d.*\d.*|.*_.*\d.*|\d+|[0-9a-f-]{16,}"
    r"|(?:end[_ -]?)?(?:user|usr|uid|human|customer|client|member|guest|anon(?:ymous)?|account|default|用户)"
    r"(?:[_#-].*| ?\d+)?",
    re.IGNORECASE,
)


def is_account_id(name: str) -> bool:
    """Whether it is a label such as `user_8f3a21` or `U024BE7LH`, which no sentence should hold."""
    return _ACCOUNT.fullmatch(name) is not None
