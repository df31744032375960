"""Measure the shipped extractor on messages that it was neither trained nor tuned on. See README.md."""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from statements.examples import DEFENSIBLE, MARKS, STATEMENTS, labelled_prompts, rows

from memline.backends.local.extractor import LocalExtractor
from memline.backends.local.tagger import Tagger
from memline.config.core import DEFAULT_EMBEDDING_MODEL
from memline.config.settings import load_settings
from memline.domain.events import Conversation
from memline.domain.passages import Passages
from memline.models.embedder import SentenceEmbedder

RECALLED = 0.6

Case = tuple[str, bool, Sequence[str]]
"""Its set, whether it is worth a memory, and its turns, which end with the user's."""


def cases(prompts: Path | None) -> Iterator[Case]:
    for path in sorted(STATEMENTS.glob("held_out/*.tsv")):
        for label, text in rows(path, {"keep", "skip"}):
            yield path.stem, label == "keep", text.replace("\\n", "\n").split(" || ")
    real = labelled_prompts(prompts, "held-out") if prompts else ()
    # Prompts that open alike, as the client's notices do, count once.
    for prompt in {each.text[:40]: each for each in real}.values():
        labels = {label for _, _, label in prompt.spans}
        if labels != {DEFENSIBLE}:
            yield "real prompts", not labels.isdisjoint(MARKS.values()), (prompt.before, prompt.text)


def is_stored(extractor: LocalExtractor, turns: Sequence[str]) -> bool:
    messages = [
        {"role": "user" if (len(turns) - at) % 2 else "assistant", "content": text}
        for at, text in enumerate(turns)
    ]
    conversation = Passages(Conversation.parse({"messages": messages}), datetime.now(UTC))
    found = extractor.extract(list(conversation.passages(conversation.typed, withheld={}, answered=())))
    return any(
        one.confidence > RECALLED and one.type != "temporary" for each in found for one in each.candidates
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompts", type=Path, nargs="?", help="the real prompts, as JSON Lines")
    cache = load_settings().model_cache
    extractor = LocalExtractor(SentenceEmbedder(DEFAULT_EMBEDDING_MODEL, cache), Tagger(cache))
    outcomes = defaultdict(list)
    for name, wanted, turns in cases(parser.parse_args().prompts):
        outcomes[name, "kept" if wanted else "junk"].append(is_stored(extractor, turns))
    for (name, figure), stored in sorted(outcomes.items()):
        print(f"{name:14} {figure} {sum(stored)} of {len(stored)}")


if __name__ == "__main__":
    main()
