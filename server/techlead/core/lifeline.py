"""A child process's tie to its parent. `child` is the other side.

The parent holds the only writing end of the child's standard input. However the parent ends, the
system closes that pipe, and the child follows.
"""

import json
import os
import queue
import threading
from typing import Any


class Lifeline:
    def __init__(self) -> None:
        # Private copies: libraries print to fd 1, and on Windows a pending read of fd 0 hangs the
        # loading of any DLL that inspects it.
        self._from_parent = os.fdopen(os.dup(0), "rb")
        self._to_parent = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self.arguments: dict[str, Any] = json.loads(self._from_parent.readline())
        self._messages: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self._writing = threading.Lock()
        self._watcher = threading.Thread(target=self._listen, daemon=True)
        self._watcher.start()

    def report(self, kind: str, **facts: object) -> None:
        with self._writing:
            self._to_parent.write(json.dumps({"kind": kind, **facts}).encode() + b"\n")
            self._to_parent.flush()

    def receive(self) -> dict[str, Any]:
        """The parent's next message, after the arguments."""
        return self._messages.get()

    def wait(self) -> None:
        """Stay alive for as long as the parent wants."""
        self._watcher.join()

    def _listen(self) -> None:
        try:
            for line in self._from_parent:
                self._messages.put(json.loads(line))
        finally:
            os._exit(0)
