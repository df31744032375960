"""Counting the values in JSON without decoding it: `{},` is 3 bytes as text and 72 once decoded."""

import re

# A hundred for each message of the longest event.
MAX_EVENT_VALUES = 1_000_000
TOO_MANY_VALUES = f"an event is limited to {MAX_EVENT_VALUES:,} JSON values; publish it in parts"

# Up to the next comma or opening bracket that is outside a string. One of them precedes every inner value.
_TO_NEXT_VALUE = r'(?:[^",\[{]++|"(?:[^"\\]++|\\.)*+")*+[,\[{]'


def overflow(text: str, most: int, start: int = 0) -> int | None:
    """Where the text has held more than `most` values, or None if it never has."""
    if sum(text.count(mark, start) for mark in ",[{") <= most:
        return None
    found = re.compile(f"(?:{_TO_NEXT_VALUE}){{{most + 1}}}+").match(text, start)
    return found.end() if found else None
