"""Keywords as 32-bit hashes: English stems, and single and paired CJK characters.

They are stored with each wording, so a change to how they are made needs a migration.
"""

import struct
import threading
import zlib
from collections.abc import Iterable
from itertools import pairwise

import Stemmer

from memline.text.words import has_cjk, tokens

CUE = 1
"""Set in a term that stands beside a memory (in a tag, reason or cue) and not in its own words."""

_stemmers = threading.local()


def keywords(text: str) -> list[str]:
    if not hasattr(_stemmers, "english"):
        _stemmers.english = Stemmer.Stemmer("english", 0)  # Its cache would keep forgotten words.
    words = list(dict.fromkeys(tokens(text)))
    if not has_cjk("".join(words)):
        return list(dict.fromkeys(_stemmers.english.stemWords(words)))
    found: list[str] = []
    for token in words:
        if has_cjk(token):
            found += [*token, *map("".join, pairwise(token))]
        else:
            found.append(_stemmers.english.stemWord(token))
    return list(dict.fromkeys(found))


def term_of(keyword: str) -> int:
    return zlib.crc32(keyword.encode()) & ~CUE


def packed_terms(content: str, cues: Iterable[str | None]) -> bytes:
    own = set(map(term_of, keywords(content)))
    beside = set(map(term_of, keywords(" ".join(filter(None, cues))))) - own
    terms = sorted(own | {term | CUE for term in beside})
    return struct.pack(f"<{len(terms)}I", *terms)
