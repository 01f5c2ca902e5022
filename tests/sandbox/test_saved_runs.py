"""An earlier run stands for a later one only if nothing that it could read has changed."""

import asyncio
import os
import time

import pytest

from techlead.core.trust import Trust, grant_trust
from techlead.sandbox import Limits, open_sandbox, saved_runs
from tests.support.sandboxes import make_environment, write_files

SCRIPT = "import os, sys; open(sys.argv[1], 'w').write(os.getcwd() + ' ' + os.urandom(8).hex())"


@pytest.fixture(autouse=True)
def exact_timestamps(monkeypatch):
    monkeypatch.setattr(saved_runs, "_COARSEST_TIMESTAMP", 0)


async def token(root, files=None, orders="", script=SCRIPT, seconds=10):
    """What a run wrote, which is new each time that it really runs."""
    sandbox = await open_sandbox(root, None)
    async with sandbox.stage(files or {}) as stage:
        (stage.scratch / "orders").write_text(f"{stage.root} {orders}")
        command = ["python", "-S", "-c", script, str(stage.scratch / "report")]
        await stage.run_or_reuse(command, Limits(seconds=seconds), "report")
        folder, _, word = stage.read_report("report").decode().rpartition(" ")
        assert folder == str(stage.root)
        return word


def rewrite_unseen(path):
    """Give it other bytes, with the same size and time."""
    status = path.stat()
    path.write_bytes(path.read_bytes()[::-1])
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


async def test_whatever_a_run_can_read_makes_it_run_again(root):
    site = make_environment(root / ".venv")
    write_files(site, {"lib/deep/a.py": "ab", "lib/deep/b.py": "ab"})
    write_files(root, {"data.csv": "ab", "large.bin": "ab" * 600_000})
    edits = {
        "source": lambda: rewrite_unseen(root / "app.py"),
        "data": lambda: rewrite_unseen(root / "data.csv"),
        "a large file": lambda: rewrite_unseen(root / "large.bin"),
        "a mode": lambda: (root / "data.csv").chmod(0o755),
        "an empty folder": (root / "out").mkdir,
        "a name": lambda: (root / "data.csv").rename(root / "other.csv"),
        "a link": lambda: (root / "link").symlink_to("app.py"),
        "a package's file": lambda: rewrite_unseen(site / "lib/deep/a.py"),
        "a package's file, removed": (site / "lib/deep/b.py").unlink,
        "a new package": lambda: write_files(site, {"new.py": ""}),
    }
    last = await token(root)
    assert await token(root) == last
    for name, edit in edits.items():
        edit()
        now = await token(root)
        assert now != last, name
        last = now
    assert await token(root, {root / "app.py": "unsaved"}) != last
    assert await token(root, orders="other") != last
    assert await token(root, {root / "app.py": (root / "app.py").read_text()}) == last


async def test_the_same_run_at_the_same_time_is_made_once(root):
    first, second = await asyncio.gather(token(root), token(root))
    assert first == second


async def test_a_result_does_not_last(root, monkeypatch):
    first, now = await token(root), time.time
    monkeypatch.setattr(time, "time", lambda: now() + saved_runs.KEPT_SECONDS)
    assert await token(root) != first


async def test_a_run_that_ended_badly_is_not_kept(root):
    script = f"{SCRIPT}; sys.exit(1)"
    assert await token(root, script=script) != await token(root, script=script)


async def test_a_damaged_result_is_passed_over(root, scratch_home):
    first = await token(root)
    [saved] = (scratch_home / "cache" / "runs").iterdir()
    saved.write_bytes(saved.read_bytes()[:-9])
    assert await token(root) != first


@pytest.mark.parametrize("grant", [Trust(ports=(5432,)), Trust(variables=("DATABASE_URL",))])
async def test_a_run_that_can_reach_outside_is_always_made(root, grant):
    grant_trust(root, grant)
    assert await token(root) != await token(root)
