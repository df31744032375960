import json
import os
import subprocess
import sys

from tests.support.chats import contents
from tests.support.servers import ROOT, eventually, program
from tests.support.serving import serving

SAID = "We're going with PostgreSQL for the orders database."
MODELS_AND_SDKS = {
    *("numpy", "onnx", "onnxruntime", "tokenizers", "torch", "transformers", "sentence_transformers"),
    *("anthropic", "mcp", "fastapi"),
}


def run_example(name):
    """What it printed, and the packages that it imported."""
    script = "import runpy, sys; runpy.run_path(sys.argv[1]); print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", script, ROOT / "examples" / name], text=True)
    printed, modules = output.splitlines()
    return printed, {module.partition(".")[0] for module in modules.split()}


def remembered(store):
    return contents(store.memories(user="u1", project="shop"))


def test_publishing_from_python_loads_no_model_or_sdk(claude, open_memline):
    printed, packages = run_example("publish_python.py")
    assert printed == "Stored as event 1. New messages: 1"
    assert "memline" in packages
    assert not packages & (MODELS_AND_SDKS | {"celery"})
    assert claude.requests == []
    store = open_memline()
    store.drain()
    assert remembered(store) == [SAID]


def test_publishing_to_a_broker_loads_no_model_or_sdk(redis):
    assert not run_example("publish_python.py")[1] & MODELS_AND_SDKS
    assert redis.command("LLEN", "memline.extract") == 1


def test_curl_publishes_to_the_server(claude, open_memline):
    program("curl")
    store = open_memline()
    environment = os.environ | {"API_KEY": store.create_key(user="u1"), "no_proxy": "127.0.0.1"}
    with serving(store) as url:
        receipt = subprocess.check_output(["sh", ROOT / "examples/publish_curl.sh", url], env=environment)
        assert json.loads(receipt)["new_messages"] == 1
        assert eventually(lambda: remembered(store)) == [SAID]


def test_a_bare_celery_client_publishes_to_a_worker(redis, claude, open_memline, services):
    services.start("worker")
    assert "memline" not in run_example("publish_celery.py")[1]
    store = open_memline()
    assert eventually(lambda: remembered(store)) == [SAID]
