"""Leaving a paste out never lays a secret bare."""

import base64
import random
import textwrap

import pytest

from memline.domain.clean_text import cleaned

BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
PROSE = "We like the garden and we walk there on most days. "
LOG = "2026-03-01 10:00:00 INFO request served\n"


@pytest.mark.parametrize("log_lines", [0, 3000])
def test_no_line_of_a_private_key_that_was_pasted_on_one_line_is_kept(log_lines):
    chance = random.Random(1)
    for size in range(700, 1800, 7 if not log_lines else 97):
        lines = textwrap.wrap(base64.b64encode(chance.randbytes(size)).decode(), 64)
        key = " ".join([BEGIN, *lines, END])

        kept = cleaned(f"{LOG * log_lines}Here is my key:\n{key}\nWhy does it fail?")

        assert kept.endswith("Why does it fail?")
        assert "PRIVATE KEY" not in kept
        assert not [line for line in lines[:-1] if line[-12:] in kept]


def test_a_password_is_not_parted_from_its_name_where_long_prose_is_cut():
    for after in range(9960, 9990, 4):
        assert "hunter2" not in cleaned(f"{PROSE * 400}my password is hunter2 {(PROSE * 400)[:after]}")
