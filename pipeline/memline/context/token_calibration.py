"""Comparing the offline estimate with the API's counts, on fixed samples that hold nobody's text."""

from collections.abc import Callable, Iterable
from datetime import timedelta

from memline.runtime.parts import Runtime
from memline.store.operations import calibration
from memline.text.tokens import Scale, estimate_tokens

_MARGIN = 1.15
# The samples are few, so they can lower the estimate only this far.
_LEAST_SCALE = 0.75
_LIFE = timedelta(days=30)

_LATIN = (
    "The user prefers short answers with an example first. They moved the billing service to another "
    "database because the old one kept locking, and they want to review the backups before the spring.",
    "Decisions:\n[MEM_3f9a] Pin uvicorn==0.34.2 in ./deploy/k8s/api-v2.yaml (2026-03-01; reason: CVE fix)\n"
    "[MEM_b07c] Order 78912-XK ships to 10.4.17.203:8443 via gRPC; see getUserById() (2025-11-28)",
    "Gebruiker woont sinds kort in Groningen. Der Nutzer bevorzugt kurze Zusammenfassungen. Kayttaja pitaa "
    "lyhyista vastauksista. Pengguna lebih menyukai jawaban singkat dengan contoh.",
)
_CJK = (
    "用户喜欢简短的回答，最好先给例子。他们把计费服务迁到了另一个数据库，因为旧的经常锁表，春天之前还要检查备份。",
    "用戶對蕎麥和鱈魚過敏，週末常去鶯歌燒陶，偶爾臨摹篆書。ユーザーは簡潔な回答を好みます。사용자는짧은답변을선호합니다。",
)


def calibrate(runtime: Runtime, count: Callable[[str], int]) -> Scale:
    """Scale each script by its worst sample. `count` gives the tokens of a message that holds a text."""
    framing = count(".") - 1

    def worst(samples: Iterable[str]) -> float:
        ratio = max((count(sample) - framing) / estimate_tokens(sample) for sample in samples)
        return round(max(ratio * _MARGIN, _LEAST_SCALE), 3)

    scale = Scale(worst(_LATIN), worst(_CJK))
    with runtime.database.write() as connection:
        calibration.put(connection, runtime.settings.chat_model, scale, runtime.clock())
    return scale


def is_due(runtime: Runtime) -> bool:
    with runtime.database.read() as connection:
        _, at = calibration.scale(connection, runtime.settings.chat_model)
    return at is None or runtime.clock() - at > _LIFE
