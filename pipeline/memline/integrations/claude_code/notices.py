"""What the person is told as a conversation starts."""

from pathlib import Path


def paused_work(home: Path) -> str:
    """Read from the store, since a server or a worker may have met the trouble, or got past it."""
    from memline import Memline

    with Memline(home=home) as memline:
        reasons = memline.pauses()
    if not reasons:
        return ""
    return f"memline has paused remembering: {'; '.join(reasons)}. Your conversations are kept until then."
