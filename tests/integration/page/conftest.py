"""One browser and one server for all these tests. Each test puts its own store behind the server."""

import pytest
from playwright.sync_api import sync_playwright

from tests.support.browser import PATIENCE, Person, link_for
from tests.support.chats import same_start_replaces
from tests.support.servers import program
from tests.support.serving import app_for, running, shared_app


@pytest.fixture(scope="module")
def url():
    with running(shared_app(), lifespan="off") as address:
        yield address


@pytest.fixture(scope="module")
def tabs(url):
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program("chromium"), args=["--disable-gpu"])
        context = chromium.new_context(java_script_enabled=False)
        context.set_default_timeout(PATIENCE)
        yield [context.new_page(), context.new_page()]


@pytest.fixture
def memline(database, claude, clock, open_memline):
    claude.judge = same_start_replaces
    return open_memline(clock=clock, timezone="Asia/Shanghai", context_timeout_seconds=60, rerank=False)


@pytest.fixture
def person(tabs, url, memline):
    """Signed in as an operator. The test fails if the page loads from elsewhere or breaks its own policy."""
    app_for(memline)
    page, requested, complaints = tabs[0], [], []
    listeners = {
        "request": lambda request: requested.append(request.url),
        "console": complaints.append,
    }
    for event, listener in listeners.items():
        page.on(event, listener)
    page.set_viewport_size({"width": 1000, "height": 700})
    page.goto(link_for(memline, url))
    yield Person(page, page.url)
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    assert all(address.startswith("http://127.0.0.1:") for address in requested)
    errors = [each.text for each in complaints if each.type == "error"]
    assert [each for each in errors if "responded with a status of 4" not in each] == []


@pytest.fixture
def other_tab(tabs, person):
    return Person(tabs[1], person.root)
