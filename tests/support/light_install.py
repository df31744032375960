"""Checks a fresh install of memline from end to end. Run it with that environment's Python."""

import os
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

TOUR = Path(__file__).parents[2] / "examples/demo/tour.py"

tour = subprocess.run([sys.executable, TOUR], stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout
now, then = tour.split("$ memline recall")[1:3]
assert "PostgreSQL" in now.splitlines()[1], tour
assert "PostgreSQL" not in then, tour
assert "MySQL" in then, tour

with tempfile.TemporaryDirectory() as home:
    command = [sys.executable, "-m", "memline", "reembed", "paraphrase-MiniLM-L3-v2"]
    refusal = subprocess.run(command, env=os.environ | {"MEMLINE_HOME": home}, capture_output=True, text=True)
assert "[sentence-transformers]" in refusal.stderr, refusal

assert not find_spec("torch")
files = (file for file in Path(sys.prefix).rglob("*") if file.is_file() and not file.is_symlink())
megabytes = sum(file.stat().st_size for file in files) / 1e6
assert megabytes < 500, megabytes
print(f"The demo ran on Python {sys.version.split()[0]}, from {megabytes:.0f} MB of packages.")
