"""The candidate, and never the code on disk, is what gets loaded."""

import py_compile
import shutil
from pathlib import Path

import pytest

from techlead.core.trust import Trust, grant_trust
from techlead.sandbox import open_sandbox
from tests.support.sandboxes import (
    BACKEND_NAMES,
    force_backend,
    make_environment,
    run_python,
    write_files,
)

OLD, NEW = "AGE = 'old'\n", "AGE = 'new'\n"
FINDER = """
import os, sys
from importlib.util import spec_from_file_location

class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name == "cart" and os.path.exists({file!r}):
            return spec_from_file_location(name, {file!r})

sys.meta_path.append(Finder)
"""


@pytest.fixture(autouse=True, params=[*BACKEND_NAMES, None])
def runner(request, monkeypatch, root):
    force_backend(monkeypatch, request.param)
    grant_trust(root, Trust(unsandboxed=True))


@pytest.mark.parametrize(
    ("kind", "environment"),
    [("path", "shop/.venv"), ("finder", "shop/.venv"), ("links", "elsewhere")],
)
async def test_an_editable_install_leads_to_the_candidate(root, tmp_path, kind, environment):
    write_files(root, {"src/cart/__init__.py": "", "src/cart/age.py": OLD})
    packages = make_environment(tmp_path / environment)
    if kind == "finder":
        finder = FINDER.format(file=str(root / "src/cart/__init__.py"))
        write_files(packages, {"cart_finder.py": finder, "cart.pth": "import cart_finder"})
    elif kind == "links":
        (root / "build/cart").mkdir(parents=True)
        for file in (root / "src/cart").iterdir():
            (root / "build/cart" / file.name).symlink_to(file)
        write_files(packages, {"cart.pth": str(root / "build")})
    else:
        write_files(packages, {"cart.pth": str(root / "src")})
    show = "from cart import age; print(age.AGE, age.__file__)"
    code = f"{show}; import subprocess; subprocess.run(['python', '-c', {show!r}], cwd='/')"
    sandbox = await open_sandbox(root, str(tmp_path / environment))
    async with sandbox.stage({root / "src/cart/age.py": NEW}) as stage:
        output = (await stage.run(["python", "-c", code])).output
    assert stage.unstage(output) == f"new {'build' if kind == 'links' else 'src'}/cart/age.py\n" * 2


async def test_the_real_folder_put_on_the_path_later_leads_to_the_candidate(root):
    code = f"import sys; sys.path.insert(0, {str(root)!r}); import app; print(app.AGE)"
    assert (await run_python(root, code, {"app.py": NEW})).output == "new\n"


async def test_import_from_wins_over_an_installed_copy(root):
    write_files(make_environment(root / ".venv"), {"cart.py": OLD})
    async with (await open_sandbox(root, None)).stage({root / "src/cart.py": NEW}) as stage:
        command = ["python", "-c", "import cart; print(cart.AGE)"]
        assert (await stage.run(command, import_from=[root / "src"])).output == "new\n"


async def test_a_root_that_is_a_package_can_be_imported(root):
    async with (await open_sandbox(root, None)).stage({root / "__init__.py": NEW}) as stage:
        command = ["python", "-c", "import shop; print(shop.AGE)"]
        assert (await stage.run(command, import_from=[root.parent])).output == "new\n"


async def test_bytecode_does_not_stand_in(root):
    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    shutil.copy(py_compile.compile(root / "app.py", invalidation_mode=unchecked), root / "app.pyc")
    code = "import app; print(app.AGE)"
    assert (await run_python(root, code, {"app.py": NEW})).output == "new\n"
    assert "ModuleNotFoundError" in (await run_python(root, code, {"app.py": None})).output


async def test_an_extension_built_in_place_imports(root):
    from markupsafe import _speedups

    built = Path(_speedups.__file__)
    # Padded to the size at which a file is linked rather than copied.
    (root / built.name).write_bytes(built.read_bytes() + bytes(2_000_000))
    finished = await run_python(root, "import _speedups; print('loaded')")
    assert finished.output == "loaded\n"


async def test_a_large_file_can_be_read_and_the_real_one_stays(root):
    (root / "rows.csv").write_bytes(bytes(2_000_000))
    finished = await run_python(root, "print(len(open('rows.csv').read())); open('rows.csv', 'w')")
    assert finished.output.startswith("2000000\n")
    assert (root / "rows.csv").stat().st_size == 2_000_000


async def test_the_project_s_own_sitecustomize_still_runs(root):
    files = {root / "src/sitecustomize.py": "print('customized')"}
    async with (await open_sandbox(root, None)).stage(files) as stage:
        finished = await stage.run(["python", "-c", ""], import_from=[root / "src"])
    assert finished.output == "customized\n"
