"""The `memline` command. Modules here import the library inside each command, so that `--help` is quick."""

import sys

from memline.errors import MemlineError


def main() -> None:
    # A hook has no time for Typer, whose exit status for a usage error would also erase a prompt.
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        from memline.integrations.claude_code import hook

        hook.main()

    from memline.cli.app import app
    from memline.cli.output import complain

    try:
        app(prog_name="memline")
    except MemlineError as error:
        complain(str(error))
        sys.exit(1)
