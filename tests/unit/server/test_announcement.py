import json
from contextlib import ExitStack

from memline.server.announcement import announced
from tests.support.servers import eventually

FIRST, SECOND = "http://127.0.0.1:1", "http://127.0.0.1:2"


def url_in(home):
    return json.loads((home / "server.json").read_bytes())["url"]


def test_a_second_server_leaves_the_first_one_s_file(home):
    with announced(home, FIRST, "key"):
        with announced(home, SECOND, "key"):
            pass
        assert url_in(home) == FIRST


def test_a_second_server_is_found_once_the_first_has_stopped(home):
    with ExitStack() as second:
        with announced(home, FIRST, "key"):
            second.enter_context(announced(home, SECOND, "key"))
        eventually((home / "server.json").exists)
        assert url_in(home) == SECOND
