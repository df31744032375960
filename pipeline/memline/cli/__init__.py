"""The `memline` command. Modules here import the library inside each command, so that `--help` is quick."""

import gc
import sys

_ALLOCATIONS_PER_COLLECTION = 250_000
_INTERRUPTED = 130


def main() -> None:
    # A hook has no time for Typer, whose exit status for a usage error would also erase a prompt.
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        from memline.integrations.hooks import hook

        hook.main(sys.argv[2:])

    # Imports make many objects and no garbage, and by default a fifth of their time goes on looking for it.
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)

    try:
        from memline.cli.app import run

        run(sys.argv[1:])
    except KeyboardInterrupt:
        # As Typer does, once it has been imported.
        sys.exit(_INTERRUPTED)
    finally:
        # Or Python would take the models apart, piece by piece, just before the process ends.
        gc.freeze()
