"""Pinned releases of packages, and the functions that changed between two of them."""

import ast
import copy
import subprocess
import sys
import tarfile
import tempfile
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.endpoints import SAVED

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class Function:
    """A function or method in one release."""

    node: FunctionNode
    file_text: str

    @property
    def lines(self) -> range:
        """The numbers of its lines in the file, from 1, decorators included."""
        first = min(node.lineno for node in (self.node, *self.node.decorator_list))
        return range(first, self.node.end_lineno + 1)

    @property
    def code(self) -> str:
        """Its text, indented as in the file."""
        lines = self.file_text.split("\n")
        return "".join(f"{lines[number - 1]}\n" for number in self.lines)

    def file_with(self, code: str) -> str:
        """The file's text, with `code` in this function's place."""
        lines = self.file_text.split("\n")
        lines[self.lines.start - 1 : self.lines.stop - 1] = [code.removesuffix("\n")]
        return "\n".join(lines)

    def has_same_tree(self, other: "Function") -> bool:
        """Whether the syntax trees are equal, docstrings and annotations aside."""
        return _bare_tree(self.node) == _bare_tree(other.node)


@dataclass(frozen=True)
class ChangedFunction:
    """A function that has the same name in two releases, and other code."""

    file: str
    name: str
    old: Function
    new: Function


def release(package: str, version: str) -> Path:
    """The folder of a release's unpacked wheel, which is downloaded on first use."""
    folder = SAVED / "releases" / f"{package}-{version}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            # To download a source archive, pip would run its setup.py.
            _download(package, version, "--only-binary=:all:", scratch)
            (wheel,) = Path(scratch).glob("*.whl")
            with zipfile.ZipFile(wheel) as archive:
                archive.extractall(Path(scratch, "unpacked"))
            Path(scratch, "unpacked").rename(folder)
    return folder


def source_release(package: str, version: str) -> Path:
    """The folder of a release's unpacked source archive, which is downloaded on first use.

    Unlike a wheel, it may have the tests. To download it, pip runs the package's build backend.
    """
    folder = SAVED / "sources" / f"{package}-{version}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            _download(package, version, f"--no-binary={package}", scratch)
            (packed,) = Path(scratch).glob("*.tar.gz")
            with tarfile.open(packed) as archive:
                archive.extractall(Path(scratch, "unpacked"), filter="data")
            (top,) = Path(scratch, "unpacked").iterdir()
            top.rename(folder)
    return folder


def functions_in(path: Path) -> dict[str, Function]:
    """A file's functions and methods, by qualified name.

    Left out are those inside a function or an `if`, and names that are defined more than once,
    such as overloads and properties with setters.
    """
    text = path.read_text(encoding="utf-8")
    with warnings.catch_warnings(action="ignore"):
        found = list(_definitions(ast.parse(text).body, ""))
    counts = Counter(name for name, _ in found)
    return {name: Function(node, text) for name, node in found if counts[name] == 1}


def changed_functions(package: str, old: str, new: str) -> Iterator[ChangedFunction]:
    """The functions whose syntax trees differ, docstrings and annotations aside."""
    old_root, new_root = release(package, old), release(package, new)
    files = sorted(path.relative_to(old_root).as_posix() for path in old_root.rglob("*.py"))
    return changed_between(old_root, new_root, files)


def changed_between(
    old_root: Path, new_root: Path, files: Iterable[str]
) -> Iterator[ChangedFunction]:
    """The functions that differ in those of `files` that both folders have."""
    for file in files:
        old_path, new_path = old_root / file, new_root / file
        if not (old_path.exists() and new_path.exists()):
            continue
        if old_path.read_bytes() == new_path.read_bytes():
            continue
        before, after = functions_in(old_path), functions_in(new_path)
        for name in sorted(before.keys() & after.keys()):
            if not before[name].has_same_tree(after[name]):
                yield ChangedFunction(file, name, before[name], after[name])


def _download(package: str, version: str, form: str, folder: str) -> None:
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    options = ["--no-deps", form, "--dest", folder]
    subprocess.run([*pip, "download", *options, f"{package}=={version}"], check=True)


def _definitions(body: list[ast.stmt], prefix: str) -> Iterator[tuple[str, FunctionNode]]:
    for node in body:
        if isinstance(node, FunctionNode):
            yield prefix + node.name, node
        elif isinstance(node, ast.ClassDef):
            yield from _definitions(node.body, f"{prefix}{node.name}.")


def _bare_tree(node: FunctionNode) -> str:
    return ast.dump(_WithoutDocsAndTypes().visit(copy.deepcopy(node)))


class _WithoutDocsAndTypes(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> ast.AST | None:
        match node:
            case ast.Expr(ast.Constant(str())) | ast.AnnAssign(value=None):
                return None
            case ast.AnnAssign():
                node = ast.Assign([node.target], node.value)
            case ast.arg():
                node.annotation = None
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                node.returns = None
        return self.generic_visit(node)
