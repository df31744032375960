from tests.support.commands import run, run_json


def test_chat_without_a_key_says_how_to_set_one():
    assert "export ANTHROPIC_API_KEY" in run("chat", expect=1).stderr


def test_what_is_said_in_a_chat_and_loaded_from_a_file_comes_back_as_context(claude, open_memline, tmp_path):
    claude.reply = lambda body: "Noted,\n\x1b[2Jthanks."
    glossary = tmp_path / "glossary.csv"
    glossary.write_text("Entity;Description\r\nKestrel;The billing service\r\n", "utf-8-sig")

    assert run("chat", stdin="Kestrel keeps its data in PostgreSQL.\n").stdout == "Noted,\n[2Jthanks.\n"
    run("entities", "add", glossary)
    context = run_json("context", "Which database does Kestrel use?", "--budget", 300)

    assert "PostgreSQL" in context["system"]
    assert "Kestrel: The billing service" in context["user_prefix"]
    assert (len(context["memory_ids"]), context["skipped"]) == (1, None)
    assert 0 < context["tokens"] <= 300


def test_a_projects_former_name_reaches_its_entities_and_documents(claude, open_memline):
    memline = open_memline()
    memline.add_entities({"Kestrel": "The billing service"}, project="shop")
    memline.add_document("Plan", "We decided to move the orders database to Frankfurt.", project="shop")
    memline.add_document("Plan", "We decided to take our holiday in the mountains this year.")
    memline.rename_project("shop", "store")

    assert run_json("documents", "show", "Plan", "--project", "shop")["project"] == "store"
    assert run("entities", "remove", "--all", "--project", "shop").stdout == "Removed 1 entity.\n"


def test_a_file_that_is_not_utf8_is_refused_by_name(tmp_path):
    (tmp_path / "notes.md").write_text("Café", "utf-16")
    assert "notes.md: it is not UTF-8" in run("documents", "add", tmp_path / "notes.md", expect=1).stderr
