"""The `memline` command. Modules here import the library inside each command, so that `--help` is quick."""

import sys

from memline.errors import MemlineError


def main() -> None:
    from memline.cli.app import app
    from memline.cli.output import complain

    try:
        app(prog_name="memline")
    except MemlineError as error:
        complain(str(error))
        sys.exit(1)
