"""The training loop."""

import random
from collections.abc import Iterator, Sequence

import torch
from tagger.encoder import Encoder
from tagger.lessons import UNKNOWN, Lesson
from torch import Tensor, nn

BATCH_TOKENS = 1024
LEARNING_RATE = 1.5e-3
WARM_UP = 0.05
_SORTED_TOGETHER = 600


def batches(lessons: Sequence[Lesson], chance: random.Random) -> list[list[Lesson]]:
    """Each holds lessons of about one length, so that little of it is padding."""
    shuffled = chance.sample(lessons, len(lessons))
    found: list[list[Lesson]] = []
    for start in range(0, len(shuffled), _SORTED_TOGETHER):
        found.append([])
        for lesson in sorted(shuffled[start : start + _SORTED_TOGETHER], key=lambda each: len(each.ids)):
            if (len(found[-1]) + 1) * len(lesson.ids) > BATCH_TOKENS:
                found.append([])
            found[-1].append(lesson)
    return chance.sample(found, len(found))


def loss_of(encoder: Encoder, batch: Sequence[Lesson]) -> Tensor:
    """Sentences are what is judged. The marked words teach it where to look."""
    ids = nn.utils.rnn.pad_sequence([torch.tensor(each.ids) for each in batch], batch_first=True)
    with torch.autocast("cpu", torch.bfloat16):
        logits = encoder(ids).float()
    sentences = [
        (row, *sentence, each.weight) for row, each in enumerate(batch) for sentence in each.sentences
    ]
    pooled = torch.stack([logits[row, words, :-1].mean(0) for row, words, _, _ in sentences])
    targets = torch.tensor([target for _, _, target, _ in sentences], dtype=torch.float32)
    by_sentence = nn.functional.cross_entropy(pooled, targets, reduction="none", label_smoothing=0.03)
    marked = torch.tensor([value for each in batch for value in each.marked])
    words = torch.cat([logits[row, each.firsts, -1] for row, each in enumerate(batch)])
    known = marked != UNKNOWN
    by_word = nn.functional.binary_cross_entropy_with_logits(words[known], marked[known], reduction="sum")
    return (by_sentence @ torch.tensor([each[-1] for each in sentences]) + by_word / 20) / 32


def fit(encoder: Encoder, steps: Sequence[Sequence[Lesson]]) -> Iterator[float]:
    """Yields each step's loss."""
    learning = [each for each in encoder.parameters() if each.requires_grad]
    optimiser = torch.optim.AdamW(learning, LEARNING_RATE, betas=(0.9, 0.98), weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser,
        lambda step: min((step + 1) / (WARM_UP * len(steps)), (1 - step / len(steps)) / (1 - WARM_UP)),
    )
    for batch in steps:
        loss = loss_of(encoder.train(), batch)
        loss.backward()
        nn.utils.clip_grad_norm_(learning, 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        yield loss.item()
