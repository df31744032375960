"""Fingerprints are hashes of cleaned text, so a released edition must clean as it always did."""

import hashlib
import random

from memline.domain.clean_text import cleaned
from memline.text.redaction.editions import EDITIONS

RANDOM = "q7Zk2XwP9mRt4LbV8cNy3HdJ6fGs5TaK1uEoB0xW"
PARTS = [
    *(
        "password",
        "token",
        "api_key",
        "密码是",
        "Passwort ist ",
        "login is admin / ",
        "Bearer ",
        "curl -u a:",
    ),
    *("=", ": ", " is ", '"', " ", "\xa0", "\n", ". ", "://u:", "@h", "?sig=", "<private>", "[MEM_1]"),
    *("hunter" + "2", "swordfish", RANDOM, "ghp" + "_" + RANDOM, "4111 1111 1111 1111", "We like tea. "),
    "\n2026-03-01 10:00:00 INFO request served" * 20 + "\n",
]


def sample_digest(clean):
    chance = random.Random(1)
    texts = ["".join(chance.choices(PARTS, k=7)) for _ in range(500)]
    return hashlib.sha256(repr([clean(text) for text in texts]).encode()).hexdigest()[:16]


def test_a_change_to_cleaning_comes_as_a_new_edition():
    digests = [sample_digest(lambda text, edition=edition: cleaned(text, edition)) for edition in EDITIONS]
    assert digests == ["282756f1419021aa", "1edbe89dbcee63cf"]
