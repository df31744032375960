"""The English messages, which teach the tagger and the `worth` head."""

from collections.abc import Sequence
from pathlib import Path

from statements.examples import STATEMENTS, Message, marked_message, rows, single

from memline.backends.local.windows import is_latin

MESSAGES = Path(__file__).parent / "messages"


def tagger_messages(shared: Sequence[Message]) -> list[Message]:
    """The extractor's English examples, the tagger's own, and other languages for it to stand back from."""
    foreign = {text for path in STATEMENTS.glob("*-other-*.tsv") for _, text in rows(path)}
    own = [
        marked_message(line, path.stem.split("-")[0])
        for path in sorted(MESSAGES.glob("*.txt"))
        for line in path.read_text("utf-8-sig").splitlines()
    ]
    return [
        single(each.text, "foreign", "foreign", "") if each.text in foreign else each
        for each in (*shared, *own)
        if each.sentences and is_latin(each.text) and not each.named
    ]
