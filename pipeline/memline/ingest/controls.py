"""Telling an outage from a request that the model service chokes on, by asking it something harmless."""

from memline.domain.extraction import Passage, Turn
from memline.domain.memory import MemoryType
from memline.domain.verdicts import JudgedStatement, Pair
from memline.domain.work import Stage
from memline.errors import PermanentError, TransientError, UnavailableError
from memline.runtime.parts import Runtime
from memline.store import spend

_TEXTS = ("The meeting room is on the second floor.", "The meeting room has a window.")


def succeed(runtime: Runtime, stage: Stage, times: int, run_id: str | None) -> bool:
    """Whether so many calls in a row, of the kind that the stage makes, all get a proper answer."""
    backend, now = runtime.backend, runtime.clock()
    passage = Passage((Turn(role="user", text=_TEXTS[0], position=0, at=now, new=True),))
    pair = Pair(*(JudgedStatement(text, MemoryType.FACT, now, None) for text in _TEXTS))
    try:
        with spend.charged_to(run_id):
            for _ in range(times):
                if stage is Stage.CONFLICTS:
                    backend.judge.judge([pair])
                else:
                    backend.extractor.extract([passage])
    except (UnavailableError, TransientError, PermanentError, spend.RunCapError):
        return False
    return True
