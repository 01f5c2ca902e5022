"""The connection keeps nothing of the messages that it has handled."""

import gc
import json
from concurrent.futures import Future
from types import SimpleNamespace

from pygls.lsp.server import LanguageServer

from techlead.lsp.connection import Connection


def test_a_notification_leaves_nothing_behind():
    server = LanguageServer("test", "1")
    connection = Connection(server.protocol, SimpleNamespace(write=len))

    def futures_after(count, **message):
        for _ in range(count):
            connection.receive(json.dumps({"jsonrpc": "2.0", **message}).encode())
        gc.collect()
        return sum(type(item) is Future for item in gc.get_objects())

    before = futures_after(1, id=1, method="initialize", params={"capabilities": {}})
    item = {"uri": "file:///app.py", "languageId": "python", "version": 1, "text": ""}
    after = futures_after(50, method="textDocument/didOpen", params={"textDocument": item})
    assert after <= before
    assert list(server.workspace.text_documents) == [item["uri"]]
