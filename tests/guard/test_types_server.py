"""The life of the warm ty server."""

import asyncio
import contextlib
import shutil
import subprocess
import sys
import time

import psutil
import pytest

from techlead.analyzers.ty.client import TyClient
from techlead.analyzers.ty.pool import TyPool
from techlead.analyzers.ty.rpc import TyError, TyStoppedError
from techlead.core.folders import cache_folder
from tests.guard import test_types
from tests.guard.test_types import USES

workspace = test_types.workspace


async def test_sees_changes_on_disk(workspace):
    code = "from shop import volume\n"
    assert (await workspace.check(code)).status == "failed"
    workspace.write({"shop.py": "volume = 1\n"})
    assert (await workspace.check(code)).status == "passed"
    workspace.write({"shop.py": "volumn = 1\n"})
    assert (await workspace.check(code)).status == "failed"


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def ty_processes():
    """Other tests in this process may have servers, but not in this test's home folder."""
    found = []
    for child in psutil.Process().children():
        with contextlib.suppress(psutil.Error):
            if child.cwd().startswith(str(cache_folder().resolve())) and not has_ended(child):
                found.append(child)
    return found


async def test_keeps_one_server_and_replaces_it_when_killed(workspace, scratch_home):
    codes = ["import nothing_x", "import os"] * 3
    results = await asyncio.gather(*map(workspace.check, codes))
    assert [result.status for result in results] == ["failed", "passed"] * 3
    (server,) = ty_processes()
    server.kill()
    assert (await workspace.check(codes[0])).status == "failed"
    await workspace.services.close()
    assert not ty_processes()
    assert not list((scratch_home / "cache/types").iterdir())


async def test_a_cancelled_check_leaves_nothing_behind_for_the_next(workspace):
    for turns in (1, 3, 10, 30, 100, 300):
        task = asyncio.create_task(workspace.check("x = 1\nimport nothing_x\n", "shop.py"))
        for _ in range(turns):
            await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])
        assert (await workspace.check(f"{USES}area(1, 2)\n")).status == "passed"
    assert len(ty_processes()) == 1


async def test_a_server_that_hangs_is_ended_and_the_check_skipped(workspace):
    await workspace.check("x = 1")
    ty_processes()[0].suspend()
    workspace.services.ty.seconds = 0.05
    result = await workspace.check("x = 2")
    assert result.status == "skipped"
    assert "did not finish" in result.detail
    assert not ty_processes()


@pytest.mark.parametrize("limit", [{"most": 0}, {"idle_seconds": 0}])
async def test_idle_and_surplus_servers_stop(workspace, limit):
    workspace.services.ty = TyPool(**limit)
    assert (await workspace.check("x = 1")).status == "passed"
    while ty_processes():
        await asyncio.sleep(0.01)
    assert (await workspace.check("import nothing_x")).status == "failed"


async def test_an_environment_that_ty_cannot_read_skips(workspace):
    workspace.install({})
    shutil.rmtree(next(workspace.root.parent.glob("environment/[Ll]ib")))
    assert (await workspace.check("x = 1")).status == "skipped"


@pytest.mark.parametrize("flag", ["--help", "--version"])
def test_the_command_line_starts_without_the_protocol_library(flag):
    words = [sys.executable, "-X", "importtime", "-m", "techlead", flag]
    imports = subprocess.run(words, capture_output=True, text=True, check=True).stderr
    assert "techlead.cli" in imports
    assert "lsprotocol" not in imports


async def test_a_request_that_ty_refuses_is_an_error_and_ty_goes_on(tmp_path):
    client = TyClient()
    await client.start(tmp_path)
    await client.request("initialize", {"processId": None, "capabilities": {}})
    client.notify("initialized", {})
    with pytest.raises(TyError, match=r"ty failed \(.*no/such"):
        await client.request("no/such", {})
    assert not client.stopped
    await client.close()
    with pytest.raises(TyStoppedError):
        await client.request("shutdown", None)


def test_the_server_ends_with_a_process_that_is_killed(tmp_path):
    script = """if True:
        import asyncio, pathlib, sys
        from techlead.analyzers.ty.server import Setup, TyServer
        async def main():
            root = pathlib.Path.cwd()
            server = TyServer(root)
            await server.begin(Setup(pathlib.Path(sys.executable), (root,)), {})
            print(flush=True)
            await asyncio.Event().wait()
        asyncio.run(main())
    """
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=tmp_path, stdout=subprocess.PIPE
    ) as owner:
        owner.stdout.readline()
        (server,) = psutil.Process(owner.pid).children()
        owner.kill()
    assert any(has_ended(server) or time.sleep(0.01) for _ in range(3000))
