import re

from fastapi.testclient import TestClient

from tests.support.chats import chat, contents, ingest

OLD, NEW = "Our database is MySQL.", "Our database is PostgreSQL."


def listed(page):
    return re.findall(r'<a class="content[^>]*>([^<]*)</a>', page.text)


def figures(page, chart):
    """The rows of a chart's table, newest first."""
    table = page.text.partition(f"<h3>{chart}</h3>")[2].partition("</table>")[0]
    return [re.findall("<td>(.*?)</td>", row) for row in table.split('<th scope="row">')[1:]]


def test_a_link_signs_in_once_with_a_cookie_that_scripts_cannot_read(api, app):
    link = api.post("/v1/sign-in-links").json()["url"]
    browser = TestClient(app)
    cookie = browser.get(link, follow_redirects=False).headers["Set-Cookie"]
    assert {"HttpOnly", "SameSite=lax"} <= set(cookie.split("; "))
    assert browser.get(link).status_code == 200
    assert TestClient(app).get(link).status_code == 401
    secure = TestClient(app).get(
        api.post("/v1/sign-in-links").json()["url"].replace("http:", "https:"), follow_redirects=False
    )
    assert "Secure" in secure.headers["Set-Cookie"]


def test_links_and_sessions_expire(database, api, app, signed_in, clock):
    link, browser = api.post("/v1/sign-in-links").json()["url"], signed_in("u1")
    clock.advance(minutes=6)
    assert (TestClient(app).get(link).status_code, browser.get("/").status_code) == (401, 200)
    clock.advance(hours=12)
    assert browser.get("/").status_code == 401


def test_revoking_a_key_ends_its_sessions_and_links(database, api, app, signed_in, memline):
    link, browser, other = api.post("/v1/sign-in-links").json()["url"], signed_in("u1"), signed_in("u2")
    for key in memline.keys(user="u1"):
        memline.revoke_key(key.id)
    assert (TestClient(app).get(link).status_code, browser.get("/").status_code) == (401, 401)
    assert other.get("/").status_code == 200


def test_signing_out_ends_the_session_on_the_server(app, signed_in):
    browser = signed_in("u1")
    copy = TestClient(app, base_url=str(browser.base_url), cookies=dict(browser.cookies))
    assert copy.get("/").status_code == 200
    browser.submit("/leave")
    assert copy.get("/").status_code == 401


def test_a_cookie_opens_nothing_without_its_own_path(app, signed_in):
    browser, other = signed_in("u1"), signed_in("u2")
    taken = TestClient(app, cookies=dict(browser.cookies))
    assert [taken.get(path).status_code for path in ("/", "/s/guess/", other.base_url)] == [401] * 3
    assert TestClient(app).get(browser.base_url).status_code == 401


def test_a_form_leads_back_only_into_its_own_session(signed_in):
    browser = signed_in("u1")
    for back in ("//elsewhere.invalid/", "https://elsewhere.invalid/", "@elsewhere.invalid"):
        sent = {"form_token": browser.form_token, "back": back}
        answer = browser.post("/pin", data=sent, follow_redirects=False)
        assert answer.headers["Location"].startswith(browser.base_url.path)


def test_a_key_signs_in_neither_as_another_user_nor_from_another_site(app, memline):
    key, browser = memline.create_key(user="u1"), TestClient(app)
    assert browser.post("/enter", data={"key": key, "user": "u2"}).status_code == 403
    assert (
        browser.post("/enter", data={"key": key}, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    )
    assert not browser.cookies


def test_search_finds_by_meaning_and_finds_what_was_superseded(database, signed_in, memline):
    memline.remember(OLD, user="u1", at="2026-01-01")
    memline.remember(NEW, user="u1", at="2026-02-01")
    memline.remember("I like 100% cocoa.", user="u1", type="preference", tags=["food"], project="home")
    browser = signed_in("u1")
    assert listed(browser.get("/?q=which database do we use?")) == [NEW, OLD]
    assert listed(browser.get("/?q=database")) == [NEW, OLD]
    assert listed(browser.get("/?q=mysq&status=superseded")) == [OLD]
    assert listed(browser.get("/?q=%25&status=superseded")) == []
    assert (
        listed(browser.get("/?type=preference"))
        == listed(browser.get("/?tag=Food"))
        == ["I like 100% cocoa."]
    )
    assert listed(browser.get("/?project=other")) == [NEW, OLD]


def test_paging_keeps_the_filters_and_shows_each_memory_once(signed_in, memline):
    ingest(memline, chat(*(f"Shelf {n} is full." for n in range(55)), user="u1"))
    browser = signed_in("u1")
    first = browser.get("/?status=active")
    following = re.search(r'rel="next" href="(.*?)"', first.text)[1].replace("&amp;", "&")
    following = following.replace(browser.base_url.path, "/")
    assert following == "/?page=2&status=active"
    assert listed(first) + listed(browser.get(following)) == contents(memline.memories(user="u1"))


def test_a_refused_edit_keeps_what_was_typed(signed_in, memline):
    memory, browser = memline.remember(OLD, user="u1"), signed_in("u1")
    page = browser.submit(
        f"/memories/{memory.id}/edit",
        version=memory.version,
        content=NEW,
        type="fact",
        tags=",".join("abcdefghijklmnopq"),
    )
    assert page.status_code == 422
    assert "limited to 16 tags" in page.text
    assert f"{NEW}</textarea>" in page.text
    assert contents(memline.memories(user="u1")) == [OLD]


def test_the_charts_show_what_happened_on_each_day(database, signed_in, memline, clock):
    ingest(memline, chat(OLD, id="a", user="u1", at=None), chat("Hello.", user="u2"))
    clock.advance(days=2)
    ingest(
        memline, chat(NEW, id="b", user="u1", at=None), chat("I like green tea.", id="c", user="u1", at=None)
    )
    page = signed_in("u1", service=True).get("/activity")
    assert figures(page, "Memories")[:4] == [["2", "1"], ["0", "1"], ["0", "1"], ["0", "0"]]
    assert figures(page, "Backlog")[:4] == [["2"], ["0"], ["1"], ["0"]]
    assert [cost != "$0.00" for [cost] in figures(page, "Spend")[:4]] == [True, False, True, False]


def test_only_an_operator_sees_what_the_store_spends(app, api, client_for, signed_in, memline):
    ingest(memline, chat(NEW, user="u1"))

    def activity_by(request):
        browser = TestClient(app)
        home = browser.get(client_for().post("/v1/sign-in-links", json=request).json()["url"]).url
        return browser.get(f"{home}activity").raise_for_status().text

    assert "$" not in signed_in("u1").get("/activity").text
    assert "$" not in activity_by({"user": "u1"})
    assert "$" in activity_by({"user": "u1", "operator": True})
    assert api.post("/v1/sign-in-links", json={"operator": True}).status_code == 403
