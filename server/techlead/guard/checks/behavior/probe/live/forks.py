"""Running a function in a copy of this process."""

from __future__ import annotations

import contextlib
import gc
import json
import os
import select
import signal
import warnings
from typing import Any, Callable

# A test may have replaced any of these.
_fork, _pipe, _select, _dumps, _loads = os.fork, os.pipe, select.select, json.dumps, json.loads


def in_a_fork(work: Callable[[int], Any], seconds: float) -> tuple[Any, bool]:
    """What `work` returns there, or None if it does not, and whether it took too long.

    `work` is given the pipe of its answer, which it must leave open.
    """
    inward, outward = _pipe()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Python warns of forking a process that has threads.
        child = _fork()
        if not child:
            try:
                gc.disable()  # It would touch, and so copy, every page.
                os.close(inward)
                data = _dumps(work(outward)).encode()
                while data:
                    data = data[os.write(outward, data) :]
                os.close(outward)
            finally:
                os._exit(0)
    os.close(outward)
    chunks = [b" "]
    while chunks[-1] and _select([inward], [], [], seconds)[0]:
        chunks.append(os.read(inward, 1 << 20))
    os.close(inward)
    with contextlib.suppress(OSError):
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
    try:
        return _loads(b"".join(chunks)), False
    except ValueError:
        return None, bool(chunks[-1])
