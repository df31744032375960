"""The review page as a person uses it."""

import re

import pytest
from playwright.sync_api import expect
from starlette.responses import PlainTextResponse

from memline.domain.records import LinkKind
from memline.errors import InvalidInputError
from memline.ingest.intake import record_refusal
from memline.integrations.hooks.injection import Asker
from memline.integrations.hooks.state import Visit
from memline.text.clock import utc_now
from tests.support.browser import link_for
from tests.support.chats import chat, contents, everything_stored, ingest, talk
from tests.support.claude_code import ClaudeCode
from tests.support.inside import runtime_of
from tests.support.servers import eventually, sqlite_only
from tests.support.serving import running

OLD, NEW = "Our database is MySQL.", "Our database is PostgreSQL."
VIM, HELIX = "I write code in Vim.", "Helix is what I edit with."
MARKUP = "</textarea></title>\"'><script>alert(1)</script><img src=x onerror=alert(1)><b>{{7*7}}</b>"


def clash(memline, older=VIM, newer=HELIX, month=2, **options):
    pair = (
        memline.remember(older, at="2026-01-01"),
        memline.remember(newer, at=f"2026-0{month}-01", **options),
    )
    with runtime_of(memline).editing("default", actor="write") as editor:
        editor.link(*editor.open(each.id for each in pair), LinkKind.UNSURE, None)
        editor.save()
    return pair


def current(memline):
    return sorted(contents(memline.memories()))


@pytest.fixture
def with_workers(database, claude, redis, services):
    """Asked for before `person`, so that the store has the broker."""
    services.start("worker")


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
@pytest.mark.parametrize("clock", [utc_now])
def test_the_main_flows_on_postgresql_with_workers(with_workers, person, memline, claude):
    claude.fail_next("refusal")
    ingest(memline, chat(OLD, "I like green tea.", title="Choosing a store"))
    person.open("/activity")
    person.press("Retry all")
    eventually(memline.memories)
    ingest(
        memline, chat(NEW, id="c2", at="2026-04-01", project="shop"), chat("I keep two beehives.", id="c3")
    )

    person.search("green tea")
    person.follow("Choosing a store")
    expect(person.page.locator("#sought")).to_contain_text("I like green tea.")

    person.open("/?project=shop&scope=project")
    person.tick(NEW)
    person.press("Move")
    expect(person.notice).to_contain_text(f"No longer current: {OLD}")
    person.press("Restore it")
    assert contents(memline.recall("which database?")) == [OLD]

    person.follow(OLD)
    person.edit(content="Our database is MariaDB.")
    expect(person.heading).to_have_text("Our database is MariaDB.")
    person.open("/?status=active")
    person.tick("Our database is MariaDB.", "I keep two beehives.")
    person.press("Forget…")
    person.press("Forget them")
    expect(person.listed).to_have_text(["I like green tea."])
    assert not re.search("MariaDB|beehives", everything_stored(memline))


@sqlite_only
class TestReading:
    def test_one_search_finds_memories_and_opens_a_conversation_at_the_message(self, person, memline):
        filler = [f"Was step {n} finished?" for n in range(70)]
        answer = "The **upload** test hung on a `socket` that was never closed."
        ingest(
            memline,
            talk(*filler, "The upload limit is 5 MB.", answer, id="a/../b", title="Flaky test", ids=False),
        )
        person.search("upload")
        expect(person.listed).to_have_text(["The upload limit is 5 MB."])
        person.page.locator("li", has_text="never closed").get_by_role("link", name="Flaky test").click()
        sought = person.page.locator("#sought")
        expect(sought).to_contain_text("The upload test hung on a socket")
        expect(sought.locator("mark")).to_have_text(["upload"])

        person.open(f"/memories/{memline.browse('upload')[0][0].id}")
        person.follow("Flaky test")
        expect(sought.locator("mark")).to_have_text(["The upload limit is 5 MB."])
        expect(sought).to_be_in_viewport()

        person.follow("History")
        expect(person.main).to_contain_text(memline.conversations()[0].handoff.asked)
        person.follow("Flaky test")
        person.follow("Forget this conversation")
        person.press("Forget it")
        assert memline.conversations() == []

    def test_the_preview_is_what_the_start_hook_gives(self, person, memline, tmp_path, home):
        claude_code = ClaudeCode(tmp_path, home)
        project = memline.project_name(str(claude_code.project))
        ingest(
            memline, talk(NEW, "I have moved the orders table to it, and its tests pass.", project=project)
        )
        allergy = memline.remember("I am allergic to peanuts.")
        memline.remember("The cache hid the bug.", project=project, finding=True)
        person.follow("Profile")
        person.page.get_by_label("Project").select_option(label="app")
        person.press("Show")
        given = (
            Asker(memline, claude_code.call("SessionStart"), Visit(None, "default", []))
            .ask(keywords_only=True)
            .text
        )
        assert NEW in given
        assert person.page.locator("pre").text_content() == given

        person.press("Take out")
        assert memline.profile() == []
        person.press("Undo")
        expect(person.listed).to_have_text([allergy.content])
        person.follow("Memories")
        expect(person.main.locator("li", has_text="hid the bug")).to_contain_text("Finding of the assistant")

    def test_a_memory_shows_the_day_on_which_it_was_replaced(self, person, memline):
        said = [("2025-10-05", "Heroku"), ("2025-10-20", "Netlify"), ("2025-12-15", "Netlify")]
        ingest(
            memline, *(chat(f"We're going with {host}.", id=day, at=f"{day}T08:00Z") for day, host in said)
        )
        person.open(f"/memories/{memline.memories(status='superseded')[0].id}")
        expect(person.main).to_contain_text("Replaced on 20 Oct 2025 by We're going with Netlify.")
        assert set(person.main.locator("time").all_inner_texts()) == {"5 Oct 2025", "20 Oct 2025"}

    def test_search_finds_what_is_no_longer_current_and_counts_every_match(self, person, memline, claude):
        old = memline.remember(OLD, at="2026-01-01")
        memline.remember(NEW, at="2026-02-01")
        for text in ("I am in Århus this week.", "这周先处理支付模块的工单。"):
            memline.remember(text, type="temporary", at="2026-01-01")
        claude.judge = lambda earlier, later: "coexists"
        ingest(memline, chat(*(f"I keep {n + 2} puppies in kennel {n}." for n in range(30))))
        for words, first in [("MySQL?", OLD), ("århus", "Århus"), ("支付工单", "支付模块"), (old.id, OLD)]:
            person.open(f"/search?q={words}")
            expect(person.listed.first).to_contain_text(first)
        person.search("dogs")
        person.follow("Show all 30")
        expect(person.listed).to_have_count(30)

    def test_small_things_read_well(self, person, memline):
        folders = [
            f"/home/someone/work/clients/a-very-long-name/{each}/services/api" for each in ("ash", "elm")
        ]
        ingest(memline, *(chat(OLD, id=each, at="2026-03-01T20:30Z", project=each) for each in folders))
        person.open("/?type=Fact")
        expect(person.main.locator("li a[title]")).to_have_text([re.compile("(ash|elm)/…/api")] * 2)
        expect(person.main.locator("time").first).to_have_attribute("title", "2 Mar 2026, 04:30")
        person.follow(OLD)
        person.edit(tags="#family #anna, 家人、姐姐 , c#")
        expect(person.main.locator(".tag")).to_have_text(["#family", "#anna", "#家人", "#姐姐", "#c#"])
        changes = person.page.get_by_role("region", name="Changes").inner_text()
        assert "by you" in changes
        assert not re.search("write|person", changes)
        person.open("/?type=nonsense")
        expect(person.main).to_contain_text("Part of this address is mistyped.")

    def test_markup_stays_text_and_nothing_overflows_a_narrow_screen(self, person, memline, claude):
        text = MARKUP + "W" * 200
        memory = memline.remember(text, project=MARKUP, tags=["<b>x</b>"], confidence=0.55)
        memline.add_to_profile(memline.remember(f"Also {text}").id)
        ingest(memline, talk(f"{text}?", f"**{MARKUP}** and\n```\n{text}\n```", title=MARKUP))
        claude.fault = lambda body: "refusal"
        ingest(memline, chat("This one fails.", id=text[:256]))
        person.page.set_viewport_size({"width": 320, "height": 700})
        for path in (
            *(
                f"/?done=pinned&ids={memory.id}",
                f"/memories/{memory.id}?edit=1",
                f"/forget?chosen={memory.id}",
            ),
            *(f"/search?q={MARKUP}", "/conversations", "/conversation?id=c1", "/profile", "/review"),
            "/activity?span=year",
        ):
            assert person.open(path).headers["content-security-policy"].startswith("default-src 'none'")
            assert MARKUP in person.main.inner_text(), path
            assert person.page.locator("script, b, main img").count() == 0, path
            assert person.page.evaluate("document.documentElement.scrollWidth") <= 320, path
        first, last = (
            each.bounding_box() for each in person.page.locator(".axis").first.locator("span:visible").all()
        )
        assert first["x"] + first["width"] < last["x"]


@sqlite_only
class TestChanging:
    def test_many_are_pinned_moved_and_forgotten_at_once_and_the_filters_stay(self, person, memline, claude):
        claude.judge = lambda earlier, later: "coexists"
        shelves = [f"Shelf {n} is full." for n in range(20)]
        ingest(memline, chat(*shelves, project="shop"), chat(OLD, id="c2"))
        person.open("/")
        person.page.locator(".filters [name=project]").select_option("shop")
        person.page.get_by_label("Scope").select_option(label="This project only")
        person.press("Filter")
        expect(person.listed).to_have_count(20)

        person.tick(*shelves[:2])
        person.press("Pin")
        expect(person.notice).to_contain_text(re.compile("Pinned 2 memories.*Shelf", re.DOTALL))
        assert sorted(contents(memline.browse("", pinned=True)[0])) == shelves[:2]
        person.press("Undo")
        assert memline.browse("", pinned=True) == ([], 0)

        person.page.locator("#n18 input").check()
        person.press("Move")
        expect(person.page.locator("#n18")).to_be_in_viewport()
        expect(person.notice).to_be_in_viewport()
        expect(person.listed).to_have_count(19)
        person.press("Undo")
        expect(person.listed).to_have_count(20)

        person.follow("Select this page")
        person.press("Forget…")
        person.press("Forget them")
        expect(person.notice).to_contain_text("Forgot 20 memories for good")
        expect(person.page.get_by_label("Scope")).to_have_value("project")
        assert "Shelf" not in everything_stored(memline)
        for query, shown in [("scope=user&project=shop", [OLD]), ("pinned=true", [])]:
            person.open(f"/?{query}")
            expect(person.listed).to_have_text(shown)

    def test_a_form_acts_on_what_it_showed_or_says_that_things_have_changed(self, person, other_tab, memline):
        vim, helix = clash(memline)
        person.open("/review")
        memline.remember(VIM)
        person.press("The newer replaces the older")
        expect(person.notice).to_contain_text("things have changed")
        assert current(memline) == [HELIX, VIM]

        other_tab.open("/review")
        person.press("The older one is right")
        other_tab.press("Both are true")
        expect(other_tab.notice).to_contain_text("things have changed")
        assert memline.get(vim.id).superseded_by == helix.id

        for tab in (person, other_tab):
            tab.open(f"/memories/{helix.id}")
        person.edit(content="Zed is what I edit with.")
        other_tab.edit(tags="tools")
        expect(other_tab.page.get_by_role("alert")).to_contain_text("has changed since you opened the form")
        expect(other_tab.page.get_by_label("Tags")).to_have_value("tools")
        assert current(memline) == ["Zed is what I edit with."]

    def test_a_double_click_acts_once_and_shows_no_error(self, person, memline, claude):
        def twice(name, said):
            """The second form is sent as the first was, and the second click comes as the new page does."""
            person.button(name).hover()
            with person.page.expect_request(lambda sent: sent.method == "POST") as first:
                box = person.button(name).bounding_box()
                with person.page.expect_navigation(wait_until="commit"):
                    person.page.mouse.click(box["x"] + 9, box["y"] + 9)
            headers = {"Content-Type": "application/x-www-form-urlencoded"}
            again = person.page.request.post(first.value.url, data=first.value.post_data, headers=headers)
            assert said in again.text()
            expect(person.notice).to_contain_text(said)

        clash(memline, "I keep two beehives.", "Bees are what I keep.", month=3)
        vim, _ = clash(memline)
        person.open("/review")
        twice("They say the same", "now one memory")
        # Put back to the moment of its arrival, the page lets no click through to the next card.
        covered = """() => {
            document.body.classList.remove("settling"); document.body.offsetWidth;
            document.body.classList.add("settling");
            const box = document.querySelector(".question button").getBoundingClientRect();
            return document.elementFromPoint(box.x + 9, box.y + 9).tagName;
        }"""
        assert person.page.evaluate(covered) == "BODY"
        assert memline.review_count() == 1

        person.press("The newer replaces the older")
        person.open(f"/memories/{vim.id}")
        twice("Restore", "Restored")
        person.follow("Forget")
        twice("Forget it", "for good")
        claude.fault = lambda body: "refusal"
        [receipt] = ingest(memline, chat(OLD))
        person.open("/activity")
        twice(f"Retry event {receipt.event_id}", "Queued 1 event")

    def test_an_action_says_what_else_it_changed_and_offers_a_way_back(self, person, memline):
        old, new = memline.remember(OLD, at="2026-01-01"), memline.remember(NEW, at="2026-02-01")
        person.open(f"/memories/{old.id}?edit=1")
        expect(person.main).to_contain_text(f"makes it current again in place of {NEW}")
        person.edit(content="Our database is MariaDB.", reason="It is cheaper.")
        expect(person.notice).to_contain_text(
            re.compile(f"current again.*No longer current: {NEW}", re.DOTALL)
        )
        assert memline.get(old.id).reason == "It is cheaper."
        person.press("Restore it")
        assert current(memline) == [NEW]

        bees = memline.remember("I keep two beehives.")
        person.open(f"/memories/{bees.id}")
        person.edit(content="I sell honey now.")
        person.press("Undo")
        expect(person.heading).to_have_text("I keep two beehives.")
        person.edit(content=NEW)
        expect(person.notice).to_contain_text(f"Merged with one that said the same: {NEW}")
        person.press("Separate them")
        assert memline.get(bees.id).id != memline.get(new.id).id

        memline.remember("The office is in Porto.", at="2026-01-01")
        memline.remember("The office is in Lisbon.", confidence=0.55)
        person.open("/review")
        person.press("Still true")
        expect(person.notice).to_contain_text("No longer current: The office is in Porto.")

    def test_what_was_taken_back_is_restored_or_erased(self, person, memline):
        ingest(memline, chat("I keep two beehives.", "I live in Porto."))
        asked = ("Please forget that I keep two beehives.", "Please forget that I live in Porto.")
        ingest(memline, chat(*asked, id="c2", at="2026-04-01"))
        person.open("/review")
        first, second = person.listed.all_inner_texts()
        person.press("Restore")
        person.follow("Erase")
        person.press("Forget it")
        expect(person.main).to_contain_text("Nothing to review")
        assert current(memline) == [first]
        assert second not in everything_stored(memline)

    def test_review_counts_its_questions_and_offers_every_answer(self, person, memline, claude):
        claude.judge = lambda earlier, later: "coexists"
        clash(memline, confidence=0.55)
        for n in range(20):
            memline.remember(f"Shelf {n} is full.", confidence=0.55)
        person.open("/review")
        expect(person.main).to_contain_text("21 questions")
        expect(person.main).to_contain_text("only the older is recalled")
        person.follow("Next")
        person.follow("Forget")
        person.press("Forget it")
        expect(person.main).to_contain_text("20 questions")
        person.follow("Edit")
        person.edit(tags="tools")
        expect(person.heading).to_have_text("Review")
        person.press("The older one is right")
        expect(person.notice).to_contain_text(f"No longer current: {HELIX}")


@sqlite_only
class TestActivity:
    def test_failed_events_are_no_backlog_and_each_can_be_dealt_with(
        self, person, memline, claude, clock, url
    ):
        claude.fault = lambda body: "refusal"
        for n in range(3):
            ingest(memline, chat(f"Shelf {n} is full.", id=f"c{n}"))
            clock.advance(days=1)
        clock.advance(days=1)
        record_refusal(
            runtime_of(memline), {"conversation_id": "bad"}, InvalidInputError("messages: there are none")
        )
        person.page.goto(link_for(memline, url))
        person.follow("Activity")
        expect(person.main).to_contain_text("mend it and send it again")

        person.page.goto(link_for(memline, url, operator=False))
        person.follow("Activity")
        assert not re.search("memline |MEMLINE_|back end|mend it|Claude", person.main.inner_text())
        person.press("Dismiss event 4")
        person.press("Retry all")
        memline.drain()
        person.page.reload()
        expect(person.main.get_by_text("Failed again after 1 retry")).to_have_count(3)
        assert memline.status().events == {"pending": 0, "done": 0, "failed": 3}
        backlog = person.main.locator(".chart", has_text="Backlog").locator("td").all_text_contents()
        assert backlog[:6] == ["3", "0", "1", "1", "1", "0"]


@sqlite_only
class TestSigningIn:
    def test_signing_out_in_one_tab_signs_out_of_both(self, person, other_tab, memline, url):
        link = link_for(memline, url)
        for _ in range(2):
            other_tab.page.goto(link)
            expect(other_tab.heading).to_have_text("Memories")
        person.press("Sign out")
        other_tab.page.reload()
        for tab in (person, other_tab):
            expect(tab.heading).to_have_text("Sign in")
        other_tab.page.goto(link)
        expect(other_tab.page.get_by_role("alert")).to_contain_text("has been used")

    def test_a_wrong_name_keeps_the_form_and_spaces_do_not_count(self, person, memline, url):
        key, page = memline.create_key(user="u1"), person.page
        page.goto(url)
        for name, heading in [("u2", "Sign in"), (" u1 ", "Memories")]:
            page.get_by_label("Key", exact=True).fill(key)
            page.get_by_label("User").fill(name)
            person.press("Sign in")
            expect(person.heading).to_have_text(heading)

    def test_a_server_on_another_port_is_not_sent_the_cookie(self, person):
        async def development_server(scope, receive, send):
            await PlainTextResponse(repr(dict(scope["headers"])))(scope, receive, send)

        with running(development_server, lifespan="off") as other:
            for path in ("/", "/s/"):
                headers = person.page.goto(other + path).text()
                assert "user-agent" in headers
                assert "cookie" not in headers
