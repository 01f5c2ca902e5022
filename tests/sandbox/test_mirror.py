"""The sandbox's copy of a project."""

import os
from dataclasses import replace
from pathlib import Path

import pytest

from techlead.core.trust import Trust
from techlead.sandbox import Sandbox, mirror, readable
from techlead.sandbox.unconfined import Unconfined
from techlead.workspace.interpreter import own_interpreter
from tests.support.sandboxes import write_files


def staged(root, files=None):
    return Sandbox(root, own_interpreter(), Unconfined(), Trust()).stage(files or {})


def names_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


async def test_what_no_test_needs_is_left_out(root):
    junk = [".git/HEAD", "node_modules/a.js", "any/pyvenv.cfg", "a/__pycache__/b.pyc", "a/.env"]
    write_files(root, dict.fromkeys([*junk, "a/rows.json"], ""))
    os.mkfifo(root / "pipe")
    async with staged(root, {root / ".env": "unsaved", root / "new/file.py": ""}) as stage:
        assert names_in(stage.root) == {"app.py", "pyproject.toml", "a/rows.json", "new/file.py"}
        assert stage.is_complete


async def test_a_change_is_never_written_through_a_link(root, tmp_path):
    outside = write_files(tmp_path / "outside", {"a.py": "kept"})
    (root / "linked").symlink_to(outside)
    async with staged(root, {root / "linked/a.py": "changed", outside / "b.py": "new"}):
        assert {file.name: file.read_text() for file in outside.iterdir()} == {"a.py": "kept"}


async def test_a_change_keeps_its_encoding_line_ends_and_mode(root):
    text = "# coding: latin-1\r\nNAME = 'é'\r\n"
    (root / "app.py").chmod(0o755)
    async with staged(root, {root / "app.py": text}) as stage:
        assert (stage.root / "app.py").read_bytes() == text.encode("latin-1")
        assert os.access(stage.root / "app.py", os.X_OK)


async def test_a_lone_script_in_the_home_folder_brings_only_code(tmp_path, monkeypatch):
    files = ["a.py", "tax.pdf", "Documents/b.py", "pkg/__init__.py", "pkg/notes.txt"]
    home = write_files(tmp_path / "home", dict.fromkeys(files, ""))
    monkeypatch.setenv("HOME", str(home))
    async with staged(home) as stage:
        assert names_in(stage.root) == {"a.py", "pkg/__init__.py"}


async def test_code_comes_before_data_when_there_is_too_much(root, monkeypatch):
    monkeypatch.setattr(mirror, "PROJECT_BOUNDS", replace(mirror.PROJECT_BOUNDS, copied_bytes=100))
    write_files(root, {f"{n}.csv": "x" * 40 for n in range(9)} | {"deep/er/b.py": "#" * 40})
    async with staged(root) as stage:
        assert {"app.py", "deep/er/b.py"} < names_in(stage.root)
        assert len(list(stage.root.glob("*.csv"))) == 1
        assert not stage.is_complete


async def test_paths_translate_both_ways(root):
    async with staged(root) as stage:
        twin = stage.path_of(root / "app.py")
        assert twin == stage.root / "app.py"
        assert stage.real_path(twin) == stage.real_path("app.py") == root / "app.py"
        assert stage.real_path(stage.scratch / "a.py") is stage.real_path("../a.py") is None
        assert stage.unstage(f'File "{twin}" in {stage.root}') == 'File "app.py" in .'


async def test_a_stage_is_removed_whatever_was_done_in_it(root):
    code = (
        "import os\nos.makedirs('a/b'); os.chmod('a', 0)\n"
        "for _ in range(1100): os.mkdir('d'); os.chdir('d')"
    )
    async with staged(root) as stage:
        assert (await stage.run(["python", "-c", code])).exit_code == 0
    assert not stage.scratch.parent.exists()


@pytest.mark.parametrize("root", ["/usr/share/app", "/usr/share"])
def test_a_project_in_a_system_folder_is_not_readable_with_it(root):
    paths = readable.system_paths(Path(root))
    assert Path("/usr/lib") in paths
    assert not any(Path(root).is_relative_to(path) for path in paths)
