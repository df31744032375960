"""The HTTP server and the hooks that call it."""

from pydantic import BaseModel


class ServerSettings(BaseModel):
    pass
