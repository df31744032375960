"""Measure history search on transcripts and questions of your own.

python -m benchmarks.history TRANSCRIPTS questions.jsonl [--home FOLDER]

Each line of the questions is {"question": ..., "session": ..., "answers": [...]}: a conversation's id, and
phrases of which any one answers it. A prompt that needs no history has no answers.
docs/quality.md defines the figures.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean
from typing import Any

from memline import Memline, MemlineError
from memline.text.words import tokens

HITS = 20
WORDS_READ = 600
CONVERSATIONS_READ = 5
CONTEXT_TOKENS = 400


def has_any(text: str, phrases: list[str]) -> bool:
    spaced = " ".join(["", *tokens(text), ""])
    return any(" ".join(["", *tokens(phrase), ""]) in spaced for phrase in phrases)


def measure(memline: Memline, questions: Iterable[dict[str, Any]]) -> dict[str, float]:
    marks: defaultdict[str, list[bool]] = defaultdict(list)
    for each in questions:
        question, answers = each["question"], each["answers"]
        context = memline.context(
            question, budget=CONTEXT_TOKENS, excerpts=True, profile=False, touch=False, timeout=600
        )
        if context.skipped:
            raise MemlineError(context.skipped)
        if not answers:
            marks["silent"].append(not context.tokens)
            continue
        hits = memline.search(question, limit=HITS)
        read = [word for hit in hits for word in hit.text.split()][:WORDS_READ]
        conversations = list(dict.fromkeys(hit.conversation_id for hit in hits))
        marks["answered"].append(has_any(" ".join(read), answers))
        marks["conversation_found"].append(each["session"] in conversations[:CONVERSATIONS_READ])
        marks["reminded"].append(has_any(context.system, answers))
    return {figure: round(fmean(values), 2) for figure, values in marks.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("transcripts", type=Path, help="whatever `memline backfill` reads")
    parser.add_argument("questions", type=Path)
    parser.add_argument("--home", help="keep the store here, so that a second run imports nothing")
    args = parser.parse_args()
    try:
        questions = [json.loads(line) for line in args.questions.read_bytes().splitlines() if line.strip()]
        with (
            tempfile.TemporaryDirectory() as home,
            Memline(home=args.home or home, extractor="local", database_url=None, broker_url=None) as memline,
        ):
            memline.backfill([args.transcripts])
            print(json.dumps(measure(memline, questions)))
    except (OSError, ValueError, KeyError, MemlineError) as error:
        raise SystemExit(f"{type(error).__name__}: {error}") from None


if __name__ == "__main__":
    main()
