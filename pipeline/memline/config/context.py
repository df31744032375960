"""How memory is put into a prompt."""

from pydantic import BaseModel


class ContextSettings(BaseModel):
    pass
