import pytest

from memline.backends.registry import KINDS
from memline.config.settings import load_settings
from tests.support.fake_claude import FakeClaude
from tests.support.fake_claude_inputs import RecordingMeter


@pytest.fixture
def fake(monkeypatch):
    with FakeClaude() as fake:
        for name, value in fake.env.items():
            monkeypatch.setenv(name, value)
        yield fake


@pytest.fixture
def meter():
    return RecordingMeter()


@pytest.fixture
def settings(tmp_path):
    return load_settings(home=tmp_path)


@pytest.fixture
def build(fake, meter, tmp_path):
    return lambda **overrides: KINDS["claude"].connect(load_settings(home=tmp_path, **overrides), meter)


@pytest.fixture
def backend(build):
    return build()
