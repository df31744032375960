import pytest
from fastapi.testclient import TestClient

from tests.support.chats import same_start_replaces
from tests.support.serving import app_for, form_token, running


@pytest.fixture
def memline(claude, clock, open_memline):
    """On SQLite only. Tests of SQL ask for `database` first."""
    return open_memline(clock=clock, context_timeout_seconds=60)


@pytest.fixture
def app(memline, claude):
    claude.judge = same_start_replaces
    return app_for(memline)


@pytest.fixture
def client_for(app, memline):
    """A client with a user's key, or a service's. Nothing is drained in the background."""

    def client(user=None):
        key = memline.create_key(user=user, service=user is None)
        return TestClient(app, headers={"Authorization": f"Bearer {key}"})

    return client


@pytest.fixture
def api(client_for):
    return client_for("u1")


@pytest.fixture
def signed_in(app, memline):
    """A client with a session's cookie, at its own path. `submit` sends a form as the page would."""

    def client(user, *, service=False):
        browser = TestClient(app)
        key = memline.create_key(user=None if service else user, service=service)
        first = browser.post("/enter", data={"key": key, "user": user})
        browser.base_url, browser.form_token = first.url, form_token(first)
        browser.submit = lambda path, **sent: browser.post(
            path, data={"form_token": browser.form_token} | sent
        )
        return browser

    return client


@pytest.fixture
def url(app):
    with running(app) as address:
        yield address
