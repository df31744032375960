"""What every request is served from."""

from starlette.requests import Request

from memline.client import Memline
from memline.monitoring import health
from memline.monitoring.exposition import Exposition
from memline.server.background import Background
from memline.server.gate import Gate
from memline.store.operations import series


class Site:
    def __init__(self, memline: Memline) -> None:
        self.memline = memline
        self.runtime = memline._runtime
        self.gate = Gate(self.runtime)
        self.background = Background(memline)
        self.exposition = Exposition(self.runtime)

    @staticmethod
    def of(request: Request) -> "Site":
        site: Site = request.app.state.site
        return site

    def is_healthy(self) -> bool:
        with self.runtime.database.read() as connection:
            return not health.problems(connection, self.runtime)

    def has_room_for(self, user: str) -> bool:
        settings = self.memline.settings
        with self.runtime.database.read() as connection:
            everyone = series.live_backlog(connection)
            return everyone < settings.max_backlog and (
                everyone < settings.max_user_backlog
                or series.live_backlog(connection, user) < settings.max_user_backlog
            )
