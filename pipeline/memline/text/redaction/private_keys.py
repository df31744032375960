"""Private keys in PEM, OpenSSH, PGP and PuTTY form."""

import re

from memline.text.redaction.mark import REDACTED

_KEY_LABEL = r"(?:[A-Z\d]+ ){0,3}PRIVATE KEY(?: BLOCK)?"
_KEY_GAP = r"(?:[\s\"',>+]|\\+[nr])*+"
_KEY_LINE = r"(?:[a-zA-Z\d+/=]|\\/)"
_KEY_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,100}"
_PRIVATE_KEY = re.compile(
    rf"-{{0,5}} ?BEGIN {_KEY_LABEL} ?-{{0,5}}"
    rf"(?:(?:(?!BEGIN )[\s -~]){{0,16000}}?END {_KEY_LABEL} ?-{{0,5}}"
    # A key that was cut off: long lines of base64, then perhaps a short one.
    rf"|(?:{_KEY_GAP}(?:{_KEY_HEADER}|{_KEY_LINE}{{16,}}+))++"
    rf"(?:(?:\r?\n|\\+n){_KEY_LINE}++(?![ -~]{{4}}))?)"
    r"|PuTTY-User-Key-File-\d:(?:(?!PuTTY-)[\s -~]){0,16000}?Private-MAC: \w+",
    re.ASCII,
)


def without_private_keys(text: str) -> str:
    if "PRIVATE KEY" not in text and "PuTTY-" not in text:
        return text
    return _PRIVATE_KEY.sub(lambda key: " " * key[0].startswith(" ") + REDACTED, text)
