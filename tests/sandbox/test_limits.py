"""Every hog here is bounded, and so harmless even if the sandbox should fail."""

import asyncio
import os
import sys
import uuid

import psutil
import pytest

from techlead.core.trust import Trust, grant_trust
from techlead.sandbox import Limits, open_sandbox
from techlead.sandbox.output import Concealer, Output
from tests.support.sandboxes import BACKEND_NAMES, force_backend, run_python


@pytest.fixture(params=[*BACKEND_NAMES, None])
def runner(request, monkeypatch, root):
    force_backend(monkeypatch, request.param)
    grant_trust(root, Trust(unsandboxed=True))


def survivors(mark):
    return [
        process
        for process in psutil.process_iter(["cmdline"])
        if mark in str(process.info["cmdline"])
    ]


def daemon(mark, then):
    """Leaves the session where the tree can follow it, and says when it has."""
    return (
        f"import os, time  # {mark}\n"
        "if os.fork() == 0:\n"
        f"    {'os.setsid()' if sys.platform == 'linux' else 'pass'}\n"
        "    if os.fork() == 0: open('ready', 'w'); time.sleep(30)\n"
        "    os._exit(0)\n"
        f"while not os.path.exists('ready'): time.sleep(0.01)\n{then}"
    )


async def test_an_endless_loop_is_stopped(runner, root):
    code = "import time\nend = time.time() + 30\nwhile time.time() < end: pass"
    finished = await run_python(root, code, seconds=0.3)
    assert finished.exit_code is None
    assert finished.timed_out is True
    assert finished.output.endswith("[Stopped: it ran for more than 0.3 s.]\n")


async def test_memory_is_counted_over_the_whole_tree(runner, root):
    code = "import os, time\nos.fork()\nhoard = b'x' * 70_000_000\ntime.sleep(20)"
    finished = await run_python(root, code, memory_mb=120, seconds=30)
    assert finished.exit_code is None
    assert finished.timed_out is False
    assert finished.exceeded == "memory"


async def test_too_many_processes_are_stopped(runner, root):
    mark = uuid.uuid4().hex
    code = f"import os, time  # {mark}\nfor _ in range(4): os.fork()\ntime.sleep(20)"
    assert (await run_python(root, code, processes=8, seconds=30)).exceeded == "processes"
    assert survivors(mark) == []


async def test_the_sandbox_s_own_processes_do_not_count(runner, root):
    finished = await run_python(root, "import time; time.sleep(0.2); exit(3)", processes=1)
    assert finished.exit_code == 3


async def test_a_daemon_ends_with_the_run(runner, root):
    mark = uuid.uuid4().hex
    assert (await run_python(root, daemon(mark, ""))).exit_code == 0
    assert survivors(mark) == []


async def test_cancelling_ends_the_tree_and_removes_the_stage(runner, root):
    mark, staged = uuid.uuid4().hex, asyncio.Future()

    async def work():
        async with (await open_sandbox(root, None)).stage({}) as stage:
            staged.set_result(stage.root)
            await stage.run(["python", "-c", daemon(mark, "time.sleep(30)")], Limits(seconds=60))

    task = asyncio.create_task(work())
    mirror = await staged
    while not (mirror / "ready").exists():
        await asyncio.sleep(0.01)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert survivors(mark) == []
    assert not mirror.exists()


async def test_the_tree_ends_if_tech_lead_is_killed(backend, root, tmp_path):
    mark = uuid.uuid4().hex
    (root / "daemon.py").write_text(daemon(mark, "time.sleep(30)"))
    host = (
        "import asyncio, pathlib, pytest; from tests.support.sandboxes import *\n"
        f"force_backend(pytest.MonkeyPatch(), {backend!r})\n"
        f"code = 'exec(open(\"daemon.py\").read())  # ' + {mark[::-1]!r}[::-1]\n"
        f"asyncio.run(run_python(pathlib.Path({str(root)!r}), code, seconds=60))"
    )
    environment = os.environ | {"TMPDIR": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)}
    process = await asyncio.create_subprocess_exec(sys.executable, "-c", host, env=environment)
    while process.returncode is None and not any(tmp_path.glob("*/project/shop/ready")):
        await asyncio.sleep(0.02)
    tree = survivors(mark)
    process.kill()
    await process.wait()
    assert tree
    for _ in range(400):
        if not survivors(mark):
            break
        await asyncio.sleep(0.05)
    assert survivors(mark) == []


async def test_runs_go_side_by_side_and_say_how_they_ended(runner, root):
    commands = (["sh", "-c", "exit 4"], ["sh", "-c", "kill -9 $$"], ["no-such-program"])
    async with (await open_sandbox(root, None)).stage({}) as stage:
        four, killed, missing = await asyncio.gather(*map(stage.run, commands))
    assert (four.exit_code, killed.exit_code) == (4, 137)
    assert missing.exit_code != 0
    assert "no-such-program" in missing.output


async def test_a_flood_of_output_keeps_its_start_and_end(runner, root):
    code = "import sys; print('start' + 'x' * 3_000_000); sys.exit('end')"
    output = (await run_python(root, code, output_bytes=20)).output
    assert output == "startxxxxx\n[2,999,990 bytes left out]\nxxxxx\nend\n"


@pytest.mark.parametrize("size", [1, 3, 7, 100])
def test_a_value_is_concealed_however_the_output_arrives(size):
    output = Output(1000, Concealer({"SHORT": "open", "LONG": "open sesame", "DEBUG": "1"}))
    data = b"1 open sesame, open, open sesame"
    for start in range(0, len(data), size):
        output.add(data[start : start + size])
    assert output.finish() == "1 $LONG, $SHORT, $LONG"
