"""The failures that change what is asked next, or what stays reserved."""

from memline.errors import PermanentError, SuspectError, TransientError


class CutOffError(TransientError):
    """The answer did not fit. A smaller question may."""


class OversizedError(PermanentError):
    """The question did not fit. A smaller one may."""


class UnansweredError(SuspectError):
    """The request went out and no answer came, so it may have been carried out."""


class TimedOutError(UnansweredError):
    """The service may still be working on it, and will then bill it."""
