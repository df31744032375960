"""Turn exports, transcripts, folders and zips into conversations. Bad input is reported, never raised."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memline.importers.documents import read_events
    from memline.importers.files import read_paths, total_bytes
    from memline.importers.results import Failed, Found, Skipped

__all__ = ["Failed", "Found", "Skipped", "read_events", "read_paths", "total_bytes"]

_MODULES = {"read_events": "documents", "read_paths": "files", "total_bytes": "files"}

if not TYPE_CHECKING:

    def __getattr__(name):
        # Loaded on first use, so that a hook can import `projects` without paying for pydantic.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'results')}"), name)
