"""A tour of memline on an invented history, in a scratch store and with no API key."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

STEPS = [
    ("Import seven short chats, in English and Chinese.", "backfill history.jsonl"),
    ("Reversals supersede, repeats merge, and questions and fiction are left out.", "list --all"),
    ("Recall gives what is current,", "recall 'which database does the shop use?'"),
    ("or what was current then,", "recall 'which database does the shop use?' --as-of 2026-03-01"),
    ("in either language.", "recall 我住在哪里？"),
]


def memline(arguments, home, **options):
    settings = {name: value for name, value in os.environ.items() if not name.startswith("MEMLINE_")}
    settings |= {"MEMLINE_HOME": home, "MEMLINE_EXTRACTOR": "local"}
    if cache := os.environ.get("MEMLINE_MODEL_CACHE"):
        settings["MEMLINE_MODEL_CACHE"] = cache
    command = [sys.executable, "-m", "memline", *shlex.split(arguments)]
    done = subprocess.run(command, cwd=Path(__file__).parent, env=settings, encoding="utf-8", **options)
    if done.returncode:
        sys.exit(done.returncode)
    return done.stdout


def show(remark, arguments, home):
    print(f"\n# {remark}\n$ memline {arguments}", flush=True)
    memline(arguments, home)


with tempfile.TemporaryDirectory() as scratch:
    for step in STEPS:
        show(*step, scratch)
    repeated = memline("recall 'short answers' --limit 1", scratch, stdout=subprocess.PIPE).split()[0]
    show("A repeat is one memory that cites each time it was said.", f"show {repeated}", scratch)
