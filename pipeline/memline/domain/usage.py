"""What calls to a model service cost."""

from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True, slots=True, kw_only=True)
class Usage:
    """One call to the model service. `cost` is in US dollars."""

    model: str
    purpose: str
    input_tokens: int
    output_tokens: int
    cached_tokens: int = 0
    cost: float
    seconds: float


class Meter(Protocol):
    """Keeps the account of what a remote back end spends."""

    def reserve(self, cost: float | None) -> int:
        """Set aside the most that a call can cost, or raise UnavailableError at a spend cap.

        None is a cost that is not known, which no cap can allow.
        """

    def settle(self, reservation: int, usage: Usage | None, /) -> None:
        """Replace a reservation with what was used. None means that nothing was charged."""
