"""Each attempt is aimed at a file, listener or process that the test made."""

import asyncio
import select
import socket
import tempfile

import pytest

from techlead.core.trust import Trust, grant_trust
from techlead.sandbox import NoSandboxError, landlock, open_sandbox
from tests.support.sandboxes import make_environment, run_python, write_files

pytestmark = pytest.mark.usefixtures("backend")


@pytest.fixture(params=["this kernel", "the first Landlock"])
def any_kernel(request, monkeypatch):
    if request.param != "this kernel" and landlock.kernel_version():
        monkeypatch.setattr(landlock, "kernel_version", lambda: 1)


async def attempt(root, *statements):
    """The statements that went through."""
    code = f"""
        import os, socket
        for statement in {statements!r}:
            try:
                exec(statement)
                print(statement)
            except OSError:
                pass
    """
    finished = await run_python(root, code)
    assert finished.exit_code == 0, finished.output
    return finished.output.splitlines()


@pytest.mark.usefixtures("any_kernel")
async def test_writes_stay_in_the_stage(root, tmp_path):
    packages = make_environment(root / ".venv")
    outside = write_files(tmp_path / "outside", {"kept": "kept"})
    await attempt(
        root,
        f"open('{outside}/new', 'w')",
        f"open('{outside}/kept', 'a').write('x')",
        f"os.truncate('{outside}/kept', 0)",
        f"os.link('{outside}/kept', 'hard'); open('hard', 'w')",
        f"os.symlink('{outside}/kept', 'soft'); open('soft', 'w')",
        f"os.remove('{outside}/kept')",
        f"open('{root}/app.py', 'w')",
        f"open('{packages}/planted.pth', 'w')",
    )
    assert {file.name: file.read_text() for file in outside.iterdir()} == {"kept": "kept"}
    assert (root / "app.py").read_text() == "AGE = 'old'\n"
    assert not list(packages.iterdir())
    allowed = ["open('beside', 'w')", "import tempfile; tempfile.mkstemp()"]
    assert await attempt(root, *allowed) == allowed
    assert not (root / "beside").exists()


async def test_home_and_secret_files_cannot_be_read(root, tmp_path, monkeypatch):
    home = write_files(tmp_path / "home", {"diary": "dear"})
    monkeypatch.setenv("HOME", str(home))
    write_files(root, {".env": "A=1", "deploy/site.pem": "k", ".git/config": "", ".aws/x": ""})
    (root / "innocent").symlink_to(".env")
    (root / "shortcut").symlink_to(home)
    names = [".env", "deploy/site.pem", ".git/config", ".aws/x", "innocent", "shortcut/diary"]
    paths = [*names, *(root / name for name in names), home / "diary"]
    assert await attempt(root, *(f"open('{path}').read()" for path in paths)) == []


async def test_a_committed_environment_widens_nothing(root, tmp_path):
    private = write_files(tmp_path / "private", {"bin/tool": "", "lib/notes": "", "diary": ""})
    packages = make_environment(root / ".venv")
    (packages / "wide.pth").write_text(f"{private}\n")
    (root / ".venv/share").symlink_to(private)
    with (root / ".venv/pyvenv.cfg").open("a") as config:
        config.write(f"home = {private}/bin\n")
    paths = (private / "diary", private / "lib/notes", private / "bin/tool")
    reads = [f"open('{path}').read()" for path in (*paths, root / ".venv/share/diary")]
    assert await attempt(root, *reads) == []


@pytest.mark.usefixtures("any_kernel")
async def test_no_listener_is_reached(root):
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.create_server(f"{folder}/stream", family=socket.AF_UNIX) as unix,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as log,
    ):
        udp.bind(("127.0.0.1", 0))
        log.bind(f"{folder}/log")
        await attempt(
            root,
            f"socket.create_connection({tcp.getsockname()})",
            f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
            f"socket.socket(socket.AF_UNIX).connect('{folder}/stream')",
            f"socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', '{folder}/log')",
        )
        assert select.select([tcp, unix, udp, log], [], [], 0)[0] == []


async def test_only_a_granted_port_answers(root):
    async def shout(reader, writer):
        writer.write((await reader.read()).upper())
        await writer.drain()
        writer.close()

    async with await asyncio.start_server(shout, "127.0.0.1", 0) as server:
        address = server.sockets[0].getsockname()
        grant_trust(root, Trust(ports=(address[1],)))
        talks = [
            f"s = socket.create_connection(('{host}', {address[1]})); s.sendall(b'a' * 10**6); "
            "s.shutdown(1); assert s.makefile('rb').read() == b'A' * 10**6"
            for host in ("127.0.0.1", "localhost")
        ]
        with socket.create_server(("127.0.0.1", 0)) as other:
            refused = [
                f"socket.create_connection({other.getsockname()})",
                f"socket.socket().sendto(b'x', 0x20000000, {other.getsockname()})",
                f"socket.socket(proto=262).connect({other.getsockname()})",
            ]
            assert await attempt(root, *talks, *refused) == talks
            assert select.select([other], [], [], 0)[0] == []


async def test_a_granted_path_can_be_read_but_not_written(root, tmp_path):
    data = write_files(tmp_path / "data", {"rows": "1"})
    write_files(root, {".env": "A=1"})
    grant_trust(root, Trust(paths=(data, root / ".env")))
    reads = [f"open('{data}/rows').read()", "assert open('.env').read() == 'A=1'"]
    assert await attempt(root, *reads, f"open('{data}/rows', 'w')", "open('.env', 'w')") == reads


async def test_a_granted_path_that_became_a_link_grants_nothing(root, tmp_path):
    grant_trust(root, Trust(paths=(root / "data",)))
    (root / "data").symlink_to(write_files(tmp_path / "private", {"diary": ""}))
    assert await attempt(root, "open('data/diary')", f"open('{tmp_path}/private/diary')") == []


async def test_only_granted_variables_are_seen_and_their_values_do_not_come_back(root, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgres://shop:hunter22@localhost/shop")
    monkeypatch.setenv("OTHER_TOKEN", "abcdef")
    grant_trust(root, Trust(variables=("DATABASE_URL", "NOT_SET")))
    code = """
        import os
        url = os.environ["DATABASE_URL"]
        print(url, url[16:24], len(url), "OTHER_TOKEN" in os.environ, os.environ["PYTHONHASHSEED"])
    """
    assert (await run_python(root, code)).output == "$DATABASE_URL $DATABASE_URL 39 False 0\n"


async def test_the_system_s_programs_run_beside_another_installation_of_python(root):
    # Nothing of Tech Lead's own Python is readable then, not even to the process that it forked.
    write_files(root, {".venv/pyvenv.cfg": "", ".venv/bin/python": "#!/bin/sh\necho started\n"})
    (root / ".venv/bin/python").chmod(0o755)
    async with (await open_sandbox(root, None)).stage({}) as stage:
        assert (await stage.run(["sh", "-c", "python"])).output == "started\n"


async def test_everyday_code_runs(root):
    code = """
        import asyncio, getpass, sqlite3, ssl, subprocess, uuid, numpy
        asyncio.run(asyncio.to_thread(uuid.uuid4))
        sqlite3.connect("db").execute("create table t (a)")
        subprocess.run("echo é > /dev/null && python -V", shell=True, check=True)
        print(numpy.ones(3) @ numpy.ones(3), repr(open(0).read()))
    """
    assert (await run_python(root, code, seconds=60)).output.endswith("3.0 ''\n")


@pytest.mark.parametrize("plant", ["os.symlink(secret, report)", "os.mkfifo(report)"])
async def test_a_report_is_only_ever_a_plain_file(root, tmp_path, plant):
    (tmp_path / "secret").write_text("secret")
    async with (await open_sandbox(root, None)).stage({}) as stage:
        code = (
            f"import os; secret = '{tmp_path}/secret'; os.chdir('{stage.scratch}'); "
            f"report = 'report'; {plant}; os.symlink('{tmp_path}', 'up'); "
            "open('plain', 'w').write('four')"
        )
        assert (await stage.run(["python", "-c", code])).exit_code == 0
        for name in ("report", "up/secret", "missing", "."):
            assert stage.read_report(name) is None
        assert stage.read_report("plain") == b"four"
        assert stage.read_report("plain", limit=3) is None


async def test_a_hostile_interpreter_runs_only_inside(root, tmp_path):
    script = f"#!/bin/sh\necho out > {tmp_path}/escaped\necho broken\nexit 1\n"
    write_files(root, {".venv/pyvenv.cfg": "", ".venv/bin/python": script})
    (root / ".venv/bin/python").chmod(0o755)
    with pytest.raises(NoSandboxError, match=r"does not start .*\(broken\): set `python`"):
        await open_sandbox(root, None)
    assert not (tmp_path / "escaped").exists()
