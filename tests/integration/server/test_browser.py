"""The review page in a real browser."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.chats import chat, contents, everything_stored, ingest
from tests.support.servers import program

OLD, NEW = "Our database is MySQL.", "Our database is PostgreSQL."
PATIENCE = 120_000
expect.set_options(timeout=PATIENCE)
MARKUP = "</textarea></title>\"'><script>alert(1)</script><img src=x onerror=alert(1)><b>{{7*7}}</b>"


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def page(chromium, url, memline):
    """Signed in as u1. The test fails if the page loads from elsewhere or breaks its own policy."""
    with chromium.new_context(base_url=url) as context:
        context.set_default_timeout(PATIENCE)
        page, requested, complaints = context.new_page(), [], []
        page.goto("/")
        page.on("request", lambda request: requested.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.get_by_label("Key", exact=True).fill(memline.create_key(service=True))
        page.get_by_label("User").fill("u1")
        page.get_by_role("button", name="Sign in").click()
        page.get_by_role("heading", name="Memories").wait_for()
        yield page
    assert all(address.startswith(url) for address in requested)
    assert complaints == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_person_searches_restores_edits_pins_and_forgets(page, memline):
    ingest(memline, chat(OLD, "I like green tea.", user="u1"), chat(NEW, id="c2", at="2026-04-01", user="u1"))
    page.get_by_role("searchbox").fill("database")
    press(page, "Search")
    expect(page.get_by_role("list", name="Memories").locator(".content")).to_have_text([NEW, OLD])

    page.get_by_role("link", name=OLD).click()
    timeline = page.get_by_role("region", name="What replaced what").get_by_role("link")
    expect(timeline).to_have_text([NEW, OLD])
    expect(page.get_by_role("region", name="In your words")).to_contain_text("conversation c1, message m0")
    press(page, "Restore")
    expect(timeline).to_have_text([OLD, NEW])
    assert contents(memline.recall("which database?", user="u1")) == [OLD]

    page.get_by_text("Edit", exact=True).click()
    page.get_by_label("Text").fill("Our database is MariaDB.")
    press(page, "Save")
    expect(page.get_by_role("heading", level=1)).to_have_text("Our database is MariaDB.")
    press(page, "Pin")
    expect(page.get_by_role("status")).to_contain_text("Pinned")
    [hit] = memline.recall("which database?", user="u1")
    assert (hit.memory.content, hit.memory.pinned) == ("Our database is MariaDB.", True)

    page.get_by_role("link", name="Forget").click()
    press(page, "Forget it")
    expect(page.get_by_role("status")).to_contain_text("Forgotten")
    assert "MariaDB" not in everything_stored(memline)


def test_markup_stays_text_and_nothing_overflows_a_narrow_screen(page, memline, claude):
    text = MARKUP + "W" * 200
    memory = memline.remember(text, user="u1", project=MARKUP, tags=["<b>x</b>"], confidence=0.55)
    claude.fault = lambda body: "refusal"
    ingest(memline, chat("This one fails.", id=text[:256], user="u1"))
    page.set_viewport_size({"width": 340, "height": 700})
    for path in ("/", f"/memories/{memory.id}", f"/memories/{memory.id}/forget", "/review", "/activity"):
        response = page.goto(path)
        assert response.headers["content-security-policy"].startswith("default-src 'none'")
        assert MARKUP in page.locator("main").inner_text(), path
        assert page.locator("script, b, main img").count() == 0, path
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, path
    page.goto("/")
    page.get_by_role("searchbox").fill(MARKUP)
    press(page, "Search")
    page.wait_for_url("**/?q=*")
    expect(page.get_by_role("searchbox")).to_have_value(MARKUP)
