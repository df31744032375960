"""Putting memory into a prompt."""

from memline.api.base import Base


class Prompting(Base):
    pass
