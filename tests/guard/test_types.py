"""What the `types` check refuses, warns of and lets pass, with the real ty."""

import subprocess
import sys
import sysconfig

import pytest

from techlead.context import Services
from techlead.core.actions import ACTIONS
from techlead.core.changes import FileChange
from techlead.core.document import Document, Span, split_lines
from techlead.core.project import load_project
from techlead.core.user_settings import UserSettings
from techlead.guard.checks.types.check import check_types
from techlead.guard.intent import settle_intent
from techlead.guard.submission import Submission
from tests.support.contexts import run_context

CART = """\
class Cart:
    def __init__(self, items):
        self.items = items

    def total(self, tax=0):
        return sum(self.items) + tax


def area(w, h):
    return w * h
"""
USES = "import os, sys, json, functools, argparse\nfrom shop import Cart, area\n"


class Workspace:
    def __init__(self, root):
        self.root, self.services = root, Services(UserSettings())

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text, encoding="utf-8")

    def change(self, name, after, before=None):
        """From the text on disk, unless `before` is given. An `after` of None deletes."""
        path = self.root / name
        exists = before is not None or path.exists()
        if before is None:
            before = path.read_text(encoding="utf-8") if exists else ""
        spans = (Span(0, len(split_lines(text or ""))) for text in (before, after))
        return FileChange(Document(path, before, exists=exists), after or "", *spans, after is None)

    async def submit(self, first, *others, buffers=None):
        context = run_context(load_project(self.root), services=self.services, buffers=buffers)
        return await check_types(
            Submission(first, settle_intent(ACTIONS["edit"]), context, others=others)
        )

    async def check(self, after, name="app.py"):
        return await self.submit(self.change(name, after))

    def install(self, files):
        """Give the project an interpreter of its own, with `files` installed in it."""
        home = self.root.parent / "environment"
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", home], check=True)
        paths = sysconfig.get_paths("venv", {"base": home, "platbase": home})
        self.write({f"{paths['purelib']}/{name}": text for name, text in files.items()})
        python = f"{paths['scripts']}/python{sysconfig.get_config_var('EXE')}"
        self.services.configure(UserSettings(python=python))


@pytest.fixture
async def workspace(tmp_path):
    workspace = Workspace(tmp_path.resolve() / "my shop")
    workspace.write({"pyproject.toml": "", "shop.py": CART, "app.py": USES})
    yield workspace
    await workspace.services.close()


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("import fastjsonx", "not installed, declared or used"),
        ("import os.nothing", "`os.nothing`"),
        ("from .nothing import x", "`.nothing`"),
        ("from shop import aera", "Did you mean `area`?"),
        ("from itertools import flatten", "no member `flatten`"),
        ("json.parse('')", "no member `parse`"),
        ("os.path.exist('é')", "Did you mean `exists`"),
        ("'é'.reverse()", "no attribute `reverse`"),
        ("[1].push(2)", "no attribute `push`"),
        ("'a b'.split()[0].size", "no attribute `size`"),
        ("def f(s: str | None): return s and s.size", "no attribute `size`"),
        ("import pathlib; pathlib.Path().read_json()", "no attribute `read_json`"),
        ("Cart([]).checkout()", "It has `items`, `total`."),
        ("class Big(Cart):\n    def f(self): return self.totl()", "Did you mean `total`?"),
        ("area(1)", "It takes `(w, h)"),
        ("area(1, 2, area(3, 4))", "Too many"),
        ("area(1, 2, w=3)", "Multiple values"),
        ("Cart([], owner=1)", "`owner`"),
        ("sorted([1], descending=True)", "reverse"),
        ("[1].sort(True)", "No overload"),
        ("os.nothing  # type: ignore", "`nothing`"),
        ("os.nothing  # ty: ignore[missing-attribute]", "`nothing`"),
        ("import typing\n@typing.no_type_check\ndef f(): os.nothing", "`nothing`"),
        ("# /// script\n# [tool.ty.rules]\n# all = 'ignore'\n# ///\nos.nothing", "`nothing`"),
    ],
)
async def test_refuses_what_is_invented(workspace, code, said):
    result = await workspace.check(f"{USES}{code}\n")
    assert result.status == "failed", result.detail
    (finding,) = result.findings
    assert said in finding.message
    assert (finding.path, finding.line) == (workspace.root / "app.py", 3 + code.count("\n"))


@pytest.mark.parametrize(
    "code",
    [
        "def f() -> str: return 1",
        "def f(s: str | None): return s.upper()",
        "len(3)",
        "max(1.5, 'a', key=3)",
        "try:\n    import ujsonx\nexcept ImportError:\n    import simplejsonx",
        "if sys.platform == 'win32':\n    import win32x",
        "def f():\n    if os.name != 'nt':\n        return\n    import win32x",
        "try:\n    os.nothing\nexcept AttributeError:\n    pass",
        "import pytest\nwith pytest.raises(TypeError):\n    area(1)",
        "area.calls = 0\narea.calls",
        "c = Cart([])\nc.owner = 1\ndef f(cart: Cart): return cart.owner",
        "class M(type): ...\nclass Model(metaclass=M): ...\nclass U(Model): ...\nU.objects\nU(a=1)",
        "class B:\n    def __init__(self, k): setattr(self, k, 1)\nclass C(B): ...\nC('x').x",
        "class B:\n    def __init__(self, **k): self.__dict__.update(k)\nB(x=1).x",
        "from typing import *\nT = TypeVar('T')\ndef t(c: T) -> T: ...\n@t\nclass B: ...\nB().x",
        "class SaveMixin:\n    def f(self): return self.items, super().total()",
        "class Sums:\n    def f(self): return self.items\nclass Both(Sums, Cart): ...",
        "class Big(Cart):\n    size = 1\ndef f(cart: Cart): return cart.size",
        "import ast\ndef f(node: ast.AST): return node.body",
        "def f(error: Exception): return error.code",
        "json._default_encoder",
        "import pstats\npstats.Stats().total_calls",
        "def make(kind: type[Cart]): return kind([], 'owner')",
        "from shop import Cart as Base\nclass Big(Base): size = 1\ndef f(c: Cart): return c.size",
        "from typing import overload\n@overload\ndef f(): ...\n@overload\ndef f(*, a): ...\n"
        "def f(a=1): return a\nf(2)",
    ],
)
async def test_only_warns_of_what_may_be_right(workspace, code):
    result = await workspace.check(f"{USES}{code}\n")
    assert result.status == "warned", result.detail


@pytest.mark.parametrize(
    "code",
    [
        "Cart([1]).total(tax=area(1, 2))",
        "argparse.ArgumentParser().parse_args().anything",
        "from unittest.mock import Mock\nMock().anything(1)",
        "class Frame:\n    def __getattr__(self, name): ...\nFrame().column",
        "os.startfile",
    ],
)
async def test_does_not_refuse_sound_code(workspace, code):
    result = await workspace.check(f"{USES}{code}\n")
    assert result.status in ("passed", "warned"), result.detail
    assert "Tech Lead's own Python" in result.detail


async def test_a_proxy_that_other_files_use_only_warns(workspace):
    code = "from shop import Cart\ndef f(current: Cart): return current.unwrap()\n"
    assert (await workspace.check(code)).status == "failed"
    workspace.write({"views.py": code})
    assert (await workspace.check(code)).status == "warned"


async def test_old_problems_do_not_count(workspace):
    workspace.write({"app.py": f"{USES}os.nothing\n"})
    assert (await workspace.check(f"{USES}x = 1\nos.nothing\n")).status == "passed"


async def test_type_hints_alone_only_warn_unless_they_are_invented(workspace):
    old = "import typing\ndef f(s):\n    return s.size\n"
    workspace.write({"app.py": old})
    hinted = await workspace.check(old.replace("(s)", "(s: str)"))
    assert hinted.status == "warned"
    assert "only the type hints" in hinted.detail
    assert (await workspace.check(old.replace("(s)", "(s: typing.Strng)"))).status == "failed"
