"""A person at the review page, in a real browser with scripts turned off."""

from playwright.sync_api import expect

from memline.client.gate import SignIn

PATIENCE = 60_000
expect.set_options(timeout=PATIENCE)


def link_for(memline, url, user="default", *, operator=True):
    gate = memline.admin.gate
    return gate.link(SignIn(gate.own_key.id, user, operator), url)


class Person:
    def __init__(self, page, root):
        self.page, self.root = page, root
        self.main = page.locator("main")
        self.notice = page.locator("[role=status]")
        self.heading = page.locator("h1")
        self.listed = page.locator("main a.content")

    def open(self, path):
        return self.page.goto(self.root + path.removeprefix("/"))

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True).first

    def press(self, name):
        self._go(self.button(name))

    def follow(self, name):
        self._go(self.page.get_by_role("link", name=name).first)

    def search(self, words):
        self.page.get_by_role("searchbox").fill(words)
        self.press("Search")

    def edit(self, **fields):
        if not self.page.locator("details.edit[open]").count():
            self.page.locator("summary").click()
        for name, value in fields.items():
            self.page.locator(f".edit [name={name}]").fill(value)
        self.press("Save")

    def tick(self, *texts):
        for text in texts:
            self.page.get_by_label(f"Select: {text}").check()

    def _go(self, control):
        with self.page.expect_navigation():
            control.click()
