"""The lifecycle rules."""

from memline.api.base import Base


class Maintaining(Base):
    pass
