"""The `memline` command in the test's own process, which spares starting one and loading its models."""

import io
import json
from dataclasses import dataclass

import pytest

from memline.cli import app


@dataclass(frozen=True)
class Done:
    stdout: str
    stderr: str


def run(*arguments, stdin="", expect=0, encoding="utf-8", **environment):
    """`stdin` is text, bytes, or None for one that is closed."""
    typed = stdin.encode() if isinstance(stdin, str) else stdin
    out, errors = (io.TextIOWrapper(io.BytesIO(), each, write_through=True) for each in (encoding, "utf-8"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sys.stdin", None if typed is None else io.TextIOWrapper(io.BytesIO(typed), "utf-8"))
        patch.setattr("sys.stdout", out)
        patch.setattr("sys.stderr", errors)
        # Setting logging up would outlast the command.
        patch.setattr("memline.telemetry.logs.configure", lambda level, service: None)
        for name, value in environment.items():
            patch.setenv(name, value)
        with pytest.raises(SystemExit) as ending:
            app.run([str(each) for each in arguments])
    done = Done(out.buffer.getvalue().decode(encoding), errors.buffer.getvalue().decode())
    assert ending.value.code == expect, done.stderr
    return done


def run_json(*arguments, **options):
    return json.loads(run(*arguments, "--json", **options).stdout)
