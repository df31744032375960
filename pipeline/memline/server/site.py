"""What every request is served from."""

from starlette.requests import Request

from memline import Memline


class Site:
    def __init__(self, memline: Memline) -> None:
        self.memline = memline
        self.gate = memline.admin.gate
        self.background = memline.admin.background

    @staticmethod
    def of(request: Request) -> "Site":
        site: Site = request.app.state.site
        return site
