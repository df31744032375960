from tests.support.exports import conversations, failures, read, said, write_zip


def node(parent, minute, **fragments):
    listed = [{"type": kind, "content": text} for kind, text in fragments.items()]
    at = f"2026-03-01T10:{minute:02}:00+00:00"
    return {"parent": parent, "message": {"inserted_at": at, "fragments": listed}}


CHAT = {
    "id": "d1",
    "title": "Queues",
    "mapping": {
        "root": {"parent": None, "message": None},
        "1": node("root", 1, REQUEST="We use Kafak."),
        "2": node("root", 2, REQUEST="We use Kafka."),
        "3": node("2", 3, THINK="They mean the broker.", RESPONSE="Noted."),
    },
}


def test_the_newest_branch_is_read_without_the_reasoning(tmp_path):
    [chat] = conversations(read(tmp_path / "conversations.json", [CHAT]))
    assert [(each.role, each.content, each.at.minute) for each in chat.messages] == [
        ("user", "We use Kafka.", 2),
        ("assistant", "Noted.", 3),
    ]


def test_an_export_whose_chats_all_come_out_empty_is_a_failure(tmp_path):
    unknown = {"title": "Queues", "mapping": {"1": {"message": {"words": "We use Kafka."}}}}
    [reason] = failures(read(tmp_path / "conversations.json", [unknown, unknown]))
    assert "none of its chats" in reason


def zipped(folder, times, content):
    path = write_zip(folder / "0.zip", {"conversations.json": content})
    for depth in range(1, times):
        path = write_zip(folder / f"{depth}.zip", {"data/export.zip": path.read_bytes()})
    return path


def test_a_zip_within_a_zip_is_read(tmp_path):
    assert said(read(zipped(tmp_path, 2, [CHAT]))) == ["We use Kafka."]


def test_a_third_zip_is_refused(tmp_path):
    assert "two deep" in failures(read(zipped(tmp_path, 3, [CHAT])))[0]


def test_two_zips_together_inflate_no_further_than_one(tmp_path):
    [failed] = read(zipped(tmp_path, 2, " " * 1_000_000))
    assert (failed.where.endswith("export.zip"), "200-fold" in failed.reason) == (True, True)
