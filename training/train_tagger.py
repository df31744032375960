"""Fine-tune the keyless extractor's reader of English, and write its graph. See README.md."""

import argparse
import gzip
import random
from pathlib import Path

import numpy as np
import torch
from statements.examples import load_messages
from tagger.corpus import tagger_messages
from tagger.encoder import Encoder
from tagger.fit import batches, fit
from tagger.graph import adapted
from tagger.lessons import epoch

from memline.backends.local.judge.reader import NLI_MODEL
from memline.backends.local.tagger import GRAPH, LABELS
from memline.config.settings import load_settings
from memline.models.cache import TOKENIZER, ensure_exported
from memline.models.shipped import WHOLE, recipe_for
from memline.models.tokenizer import shared_vocabulary

EPOCHS = 3
STEPS_BETWEEN_REPORTS = 100


def train(prompts: Path | None) -> bytes:
    recipe = recipe_for(NLI_MODEL)
    vocabulary = shared_vocabulary(
        ensure_exported(load_settings().model_cache, "classifier", NLI_MODEL) / TOKENIZER
    )
    messages, chance = tagger_messages(load_messages(prompts)), random.Random(0)
    steps = [
        batch for _ in range(EPOCHS) for batch in batches(epoch(messages, vocabulary.words, chance), chance)
    ]
    torch.manual_seed(0)
    encoder, losses = Encoder(NLI_MODEL, recipe.revision, len(LABELS) + 1), []
    for step, loss in enumerate(fit(encoder, steps), 1):
        losses.append(loss)
        if step % STEPS_BETWEEN_REPORTS == 0:
            print(
                f"step {step} of {len(steps)}: loss {np.mean(losses[-STEPS_BETWEEN_REPORTS:]):.3f}",
                flush=True,
            )
    return adapted(gzip.decompress(recipe.graph_file(WHOLE).read_bytes()), encoder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompts", type=Path, nargs="?", help="the real prompts, as JSON Lines")
    parser.add_argument("--output", type=Path, default=GRAPH, help="where to write the graph")
    arguments = parser.parse_args()
    arguments.output.write_bytes(gzip.compress(train(arguments.prompts), mtime=0))


if __name__ == "__main__":
    main()
