"""`Memline`, the one door that the command line, the server, the hooks and applications all use."""

from typing import Any, Self

from memline.api.admitting import Admitting
from memline.api.browsing import Browsing
from memline.api.curating import Curating
from memline.api.forgetting import Forgetting
from memline.api.importing import Importing
from memline.api.maintaining import Maintaining
from memline.api.moving import Moving
from memline.api.operating import Operating
from memline.api.prompting import Prompting
from memline.api.publishing import Publishing
from memline.api.reading import Reading
from memline.config.settings import load_settings
from memline.runtime.parts import Runtime
from memline.text.clock import Clock, utc_now


class Memline(
    Admitting,
    Browsing,
    Prompting,
    Curating,
    Forgetting,
    Moving,
    Importing,
    Maintaining,
    Operating,
    Publishing,
    Reading,
):
    """Long-term memory over one store. Threads may share it.

    Keyword arguments override settings, as in `Memline(home="/srv/memline", user="u1")`. The store
    is opened, and models are loaded, when they are first needed.
    """

    def __init__(self, *, clock: Clock = utc_now, **settings: Any) -> None:
        self._runtime = Runtime(load_settings(**settings), clock)

    def close(self) -> None:
        self._runtime.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
