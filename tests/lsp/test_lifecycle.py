"""Starting and ending the server, and surviving malformed messages."""

import json
import re

import pytest

from techlead.lsp.stdio import bodies
from tests.lsp.area import fix, hold
from tests.support.lsp_client import RICH, ServerError, span
from tests.support.reference import DOCS

pytestmark = pytest.mark.behavior("off")


def test_initialize_is_answered_without_the_heavy_imports(spawn, app):
    client = spawn({"PYTHONPROFILEIMPORTTIME": "1"})
    capabilities = client.initialize(RICH)["capabilities"]
    assert "techlead.core.results" not in client.log.read_text()
    target = {"textDocument": {"uri": client.open(app)}, "range": span(0, 0)}
    assert client.request("textDocument/codeAction", {**target, "context": {"diagnostics": []}})

    imported = set(re.findall(r"(?m)^import time:.*\| +(\S+)$", client.log.read_text()))
    assert "pygls" in imported
    assert not imported & {"pydantic", "techlead.engine.facade", "openai", "rich"}
    assert capabilities["textDocumentSync"]["change"] == 1
    assert capabilities["workspace"]["workspaceFolders"]["supported"]
    manual = (DOCS / "protocol.md").read_text(encoding="utf-8")
    documented = re.findall(r"(?m)^\| `(techlead\.\w+)` \|", manual)
    assert sorted(capabilities["executeCommandProvider"]["commands"]) == sorted(documented)


def test_messages_are_found_however_the_stream_is_cut():
    stream = b"junk\r\n\r\ncontent-length: 2\r\nContent-Type: x\r\n\r\n{}Content-Length: 1\r\n\r\n7"
    for size in (1, 7, len(stream)):
        chunks = [stream[i : i + size] for i in range(0, len(stream), size)]
        assert list(bodies(chunks)) == [b"{}", b"7"]


def test_malformed_messages_get_an_error_and_the_server_lives(spawn):
    client = spawn()
    with pytest.raises(ServerError) as early:
        client.command("cancel", run="x")
    assert early.value.code == -32002
    client.initialize(RICH)

    def call(**fields):
        return json.dumps({"jsonrpc": "2.0", "id": "x", **fields}).encode()

    for body, number, code in [
        (b"{not json", None, -32700),
        (b"\xff\xfe\xff", None, -32700),
        (b"", None, -32700),
        (b"[1]", None, -32600),
        (call(id=[1], method="shutdown"), None, -32600),
        (call(), "x", -32600),
        (call(method="shutdown", jsonrpc="1"), "x", -32600),
        (call(method="initialize", params={"capabilities": {}}), "x", -32600),
        (call(method="initialized", params={}), "x", -32600),
        (call(method="no/such"), "x", -32601),
        (call(method="textDocument/codeAction"), "x", -32602),
        (call(method="textDocument/codeAction", params={"range": "sk-private"}), "x", -32602),
        (call(method="workspace/executeCommand", params={"command": "nope"}), "x", -32602),
    ]:
        client.send_bytes(body)
        with pytest.raises(ServerError) as refusal:
            client.result_of(number)
        assert (refusal.value.code, refusal.value.data) == (code, None), body
    client.notify("textDocument/didOpen", {"textDocument": "sk-private"})
    client.notify("$/cancelRequest", None)
    client.send(id="never asked", result=None)
    assert client.command("discard", run="x") == "x"
    assert "sk-private" not in client.log.read_text()


def test_wrong_arguments_get_one_sentence(spawn, app, endpoint):
    client = spawn()
    client.initialize(RICH)
    good = {"uri": client.open(app), "range": span(4, 0), "action": "fix"}
    for command, arguments, words in [
        ("edit", {**good, "uri": None}, "`uri` is missing"),
        ("edit", {**good, "uri": "untitled:Untitled-1"}, "save it as a .py file"),
        ("edit", {**good, "range": None}, "`range` is missing"),
        ("edit", {**good, "range": span(-1, 0)}, "whole numbers from 0"),
        ("edit", {**good, "range": span(4, 0, 99, 1)}, "ends at line 9"),
        ("edit", {**good, "action": "simplfy"}, "did you mean `simplify`"),
        ("edit", {**good, "action": None, "instruction": " "}, "say what to change"),
        ("edit", {**good, "instructions": "x"}, "did you mean `instruction`"),
        ("edit", {**good, "diagnostics": [3]}, "diagnostic is wrong"),
        ("accept", {"run": "gone"}, "`gone` is unknown"),
        ("revise", {"run": "gone", "instruction": "x"}, "`gone` is unknown"),
        ("cancel", {}, "`run` is missing"),
    ]:
        with pytest.raises(ServerError, match=re.escape(words)) as refusal:
            client.command(command, **arguments)
        assert refusal.value.code == -32602
    with pytest.raises(ServerError, match="takes one object"):
        client.request("workspace/executeCommand", {"command": "techlead.edit"})
    assert endpoint.requests == []


def test_stray_output_goes_to_the_log(spawn, tmp_path):
    # Python runs this file at start-up; it prints in the midst of the session.
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys\n"
        "def noisy(event, args):\n"
        "    if event == 'import' and args[0] == 'pydantic':\n"
        "        print('stray print')\n"
        "        os.write(1, b'stray write')\n"
        "sys.addaudithook(noisy)\n"
    )
    client = spawn({"PYTHONPATH": str(tmp_path)})
    client.initialize(RICH)
    client.notify("initialized", {})
    client.status(problem=None)
    assert "stray print" in client.log.read_text()
    assert "stray write" in client.log.read_text()


@pytest.mark.parametrize("ending", ["shutdown", "end of input"])
def test_leaving_ends_the_runs_and_the_process(connect, app, endpoint, ending):
    client = connect(RICH, env={})
    hold(endpoint)
    fix(client, client.open(app))
    endpoint.wait_for_requests(1)
    if ending == "shutdown":
        client.request("shutdown", None)
        endpoint.wait_for_disconnects()
        with pytest.raises(ServerError, match="shut down"):
            client.command("discard", run="x")
        client.notify("exit", None)
    else:
        client.process.stdin.close()
    assert client.process.wait(60) == (0 if ending == "shutdown" else 1)
    endpoint.wait_for_disconnects()
    assert len(endpoint.requests) == 1
