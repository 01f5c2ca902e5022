"""The `types` check across files: callers, layouts, dependencies and interpreters."""

import pytest

from techlead.core.document import Document
from techlead.guard.checks.types import check
from tests.guard import test_types
from tests.guard.test_types import CART, USES

workspace = test_types.workspace


@pytest.mark.parametrize(
    ("old", "new", "use"),
    [
        ("area(w, h)", "area(w: int, h: int, unit: str)", "import shop\nshop.area(1, 2)"),
        ("def area", "def surface", "\nfrom shop import area"),
        ("def area", "def surface", "from shop import *\narea(1, 2)"),
        ("def total", "def sum", "from shop import Cart\nCart([]).total()"),
        ("self, items", "self, items, owner", "from shop import Cart as C\nC([])"),
        ("self.items", "self.goods", "from shop import Cart\nCart([]).items"),
    ],
)
@pytest.mark.parametrize("is_on_disk", [False, True])
async def test_finds_callers_that_break(workspace, old, new, use, is_on_disk):
    after = CART.replace(old, new)
    workspace.write({"app.py": "", "tools/use.py": use, "shop.py": after if is_on_disk else CART})
    result = await workspace.submit(workspace.change("shop.py", after, before=CART))
    assert result.status == "failed", result.detail
    assert [(finding.path, finding.line) for finding in result.findings] == [
        (workspace.root / "tools/use.py", 2)
    ]
    assert "tools/use.py, line 2" in result.detail
    assert "1 other file " in result.detail


async def test_callers_may_be_mended_in_the_change_or_in_a_buffer(workspace):
    workspace.write({"app.py": f"{USES}area(1, 2)\n"})
    change, mended = (
        workspace.change("shop.py", CART.replace("w, h", "w, h, d")),
        f"{USES}area(1,2,3)",
    )
    assert (await workspace.submit(change, workspace.change("app.py", mended))).status == "passed"
    buffers = {workspace.root / "app.py": Document(workspace.root / "app.py", mended)}
    assert (await workspace.submit(change, buffers=buffers)).status == "passed"
    assert (await workspace.submit(change)).status == "failed"


async def test_says_when_the_limit_left_callers_out(workspace, monkeypatch):
    monkeypatch.setattr(check, "MOST_OTHER_FILES", 1)
    workspace.write({"b.py": USES, "c.py": USES})
    result = await workspace.check(CART.replace("w, h", "w, h=1"), "shop.py")
    assert result.status == "warned"
    assert "not checked: 2 other files" in result.detail


async def test_new_files_resolve_and_deleted_ones_do_not(workspace):
    user = workspace.change("app.py", "from fresh.deep.part import x\n")
    assert (await workspace.submit(user)).status == "failed"
    assert (
        await workspace.submit(user, workspace.change("fresh/deep/part.py", "x = 1"))
    ).status == "passed"
    assert (await workspace.submit(user)).status == "failed"
    (workspace.root / "shop.py").unlink()
    result = await workspace.submit(workspace.change("shop.py", None, before=CART))
    assert result.status == "failed"
    assert "removes that module" in result.detail


@pytest.mark.parametrize("name", ["dist/a.py", ".hooks/a.py", "bin/tool", "venv/a.py", "a.pyw"])
async def test_no_place_or_setting_hides_a_file(workspace, name):
    silence = "[rules]\nall = 'ignore'\n[src]\nexclude = ['**']\n"
    workspace.write({"ty.toml": silence, ".gitignore": "*", ".ignore": "*"})
    assert (await workspace.check("import os\nos.nothing\n", name)).status == "failed"


@pytest.mark.parametrize("base", ["src/", "server/", ""])
async def test_packages_resolve_wherever_they_are(workspace, base):
    workspace.write({f"{base}pack/__init__.py": "", f"{base}pack/a.py": "x = 1\n"})
    code = "from pack.a import x\nfrom . import a\n"
    assert (await workspace.check(code, f"{base}pack/b.py")).status == "passed"
    assert (await workspace.check("from . import c\n", f"{base}pack/b.py")).status == "failed"


@pytest.mark.parametrize(
    ("files", "module"),
    [
        ({"pyproject.toml": "[project]\ndependencies = ['Acme-Tool>=1']"}, "acme_tool.part"),
        ({"requirements-dev.txt": "scikit-learn==1.0  # models"}, "sklearn"),
        ({"old.py": "from acme import x"}, "acme.other"),
        ({"acme.cpython-311-x86_64-linux-gnu.so": ""}, "acme"),
        ({"vendor/acme.py": ""}, "acme"),
    ],
)
async def test_a_module_that_the_project_knows_only_warns(workspace, files, module):
    assert (await workspace.check(f"import {module}\n")).status == "failed"
    workspace.write(files)
    assert (await workspace.check(f"import {module}\n")).status == "warned"


async def test_a_module_named_after_the_library_that_it_wraps_is_not_that_library(workspace):
    workspace.write({"drivers/__init__.py": "", "drivers/acme.py": "", "requirements.txt": "acme"})
    assert (await workspace.check("import acme.pool\n", "drivers/acme.py")).status == "warned"


async def test_uses_the_projects_interpreter_without_running_it(workspace):
    mark = workspace.root / "ran"
    workspace.install(
        {
            "acme/__init__.py": "class Request:\n    def send(self): ...\n",
            "acme/login.py": "def attach(request):\n    request.user = 1\n",
            "lazy.py": "globals().update(made=1)\n",
            "hook.pth": f"import pathlib; pathlib.Path({str(mark)!r}).touch()\n",
        }
    )
    for code, status in [
        ("import acme; acme.Request().send()", "passed"),
        ("import acme; acme.Request().user", "warned"),
        ("from lazy import made", "warned"),
        ("import acme; acme.Request().post()", "failed"),
        ("import acme.logout", "failed"),
        ("import pydantic", "failed"),
    ]:
        result = await workspace.check(code)
        assert (code, result.status) == (code, status), result.detail
    assert "environment" in result.detail
    assert not mark.exists()


async def test_a_syntax_error_skips(workspace):
    result = await workspace.check("def f(:\n")
    assert result.status == "skipped"
    assert "syntax error" in result.detail
