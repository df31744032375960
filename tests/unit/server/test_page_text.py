from memline.server.page.display import Display
from memline.server.page.prose import stretches


def shown(text, **options):
    found = ((each.look, "".join(run for run, _ in each.runs)) for each in stretches(text, **options))
    return [each for each in found if each[1]]


def marked(text, query):
    return [run for each in stretches(text, query=query) for run, sought in each.runs if sought]


def test_only_an_assistants_markdown_is_read():
    text = "**Run `make` first**, not 2*3*4 or src/*/a*.\n```sh\n**/*.py\n```"
    assert shown(text) == [("plain", text)]
    assert shown(text, markdown=True) == [
        ("strong", "Run "),
        ("code", "make"),
        ("strong", " first"),
        ("plain", ", not 2*3*4 or src/*/a*.\n"),
        ("block", "**/*.py"),
    ]


def test_the_telling_words_of_a_search_are_marked_in_any_form():
    assert marked("The migrations failed.", "why did the migration fail?") == ["migrations", "failed"]
    assert marked("先处理支付模块的工单", "支付工单") == ["支付", "工单"]


def test_no_two_projects_are_shown_alike():
    names = ["api", "/a/x/api", "/b/x/api", "/b/y/api", r"C:\work\shop", "team/site"]
    assert Display(None, names).projects == {
        "api": "api",
        "/a/x/api": "a/…/api",
        "/b/x/api": "/b/x/api",
        "/b/y/api": "y/api",
        r"C:\work\shop": "shop",
        "team/site": "team/site",
    }
