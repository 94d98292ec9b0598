"""What a real kernel sends for a cell that fails."""

import os
from pathlib import Path

import pytest
from jupyter_client.manager import start_new_kernel

PATIENCE_SECONDS = 120
BROKEN = "np.stack([np.ones(2), np.ones(3)])"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernel")
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2]), "IPYTHONDIR": str(folder)}
    manager, client = start_new_kernel(PATIENCE_SECONDS, cwd=folder, env=environment)
    yield client
    client.stop_channels()
    manager.shutdown_kernel(now=True)


@pytest.fixture
def run(client):
    def run(code, **options):
        """The reply, and the kinds of output in order."""
        messages = []
        reply = client.execute_interactive(
            code, output_hook=messages.append, timeout=PATIENCE_SECONDS, stop_on_error=False, **options
        )
        kinds = [message["msg_type"] for message in messages]
        errors = [message["content"] for message in messages if message["msg_type"] == "error"]
        if reply["content"]["status"] == "error":
            assert reply["content"]["traceback"] == errors[-1]["traceback"]
        return reply["content"], [kind for kind in kinds if kind in ("stream", "display_data", "error")]

    run("import numpy as np\n%reload_ext tfdebug")
    return run


def is_whole(reply):
    return "shape_base.py" in "".join(reply["traceback"])


@pytest.mark.parametrize("before", ["", "%%tfcheck\n", "%tfcheck ", "%reload_ext tfdebug\n", "%%tfcheck\n%%time\n"])
def test_the_card_comes_first_and_the_error_is_the_same(run, before):
    reply, kinds = run(before + BROKEN)
    assert [kind for kind in kinds if kind != "stream"] == ["display_data", "error"]
    assert not is_whole(reply)
    assert reply["evalue"] in reply["traceback"][-1]
    plain, kinds = run(f"%unload_ext tfdebug\n{BROKEN}")
    assert kinds == ["error"]
    assert is_whole(plain)
    assert [reply[key] for key in ("status", "ename", "evalue")] == [
        plain[key] for key in ("status", "ename", "evalue")
    ]


def test_the_short_traceback_has_each_of_the_users_calls(run):
    count = run(f"\ndef inner():\n    return {BROKEN}")[0]["execution_count"]
    assert run("x = 1\ninner()")[0]["traceback"][1:3] == [
        "  line 2: inner()",
        f"  line 3 of cell [{count}]: return {BROKEN}",
    ]


def test_a_warnings_card_does_not_shorten_an_unrelated_error(run):
    reply, kinds = run("%%tfcheck\nnp.ones((4, 1)) - np.ones(4)\nimport json\njson.loads('{')")
    assert kinds == ["display_data", "error"]
    assert "decoder.py" in "".join(reply["traceback"])


def test_a_traceback_that_the_code_shows_itself_is_not_held(run):
    code = f"try:\n    {BROKEN}\nexcept ValueError:\n    get_ipython().showtraceback()\nprint('on')"
    assert run(code)[1] == ["error", "stream"]


def test_the_error_of_a_silent_run_is_not_held(run):
    assert is_whole(run(BROKEN, silent=True)[0])


def test_the_error_gets_out_when_tfdebug_itself_fails(run):
    run("import tfdebug.magic.presenter as presenter\nkept, presenter.failure_of = presenter.failure_of, None")
    reply, kinds = run(BROKEN)
    _, faults = run("presenter.failure_of = kept\nprint(*presenter.latest.get().internal_errors, end='')")
    assert is_whole(reply)
    assert (kinds[-1], faults) == ("error", ["stream"])


def test_fix_says_which_cells_to_delete(run, client):
    run("np.concatenate([np.ones((2, 3)), np.ones((2, 4))])")
    messages = []
    reply = client.execute_interactive("%tfcheck fix", output_hook=messages.append, timeout=PATIENCE_SECONDS)
    assert "axis=1" in reply["content"]["payload"][0]["text"]
    assert "delete the new cell and this one" in "".join(each["content"].get("text", "") for each in messages)
