"""A person's control over their memories."""

from memline.api.base import Base


class Curating(Base):
    pass
