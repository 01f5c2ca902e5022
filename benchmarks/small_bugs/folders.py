"""A bug's project in a scratch folder, and its tests: which there are, and which Fix may see."""

import ast
import hashlib
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from benchmarks.endpoints import SAVED
from benchmarks.releases import FunctionNode, functions_in
from benchmarks.small_bugs.cases import Bug, RealBug

_SCRIPT = Path(__file__).with_name("outcomes.py")
_SECONDS = 900
_FIXTURE = re.compile(r"(pytest\.)?fixture\b")


@dataclass(frozen=True)
class BugTests:
    """The tests that reach a function and pass with its reference fix, by what the bug does."""

    failing: list[str]
    passing: list[str]

    @property
    def all(self) -> list[str]:
        return [*self.failing, *self.passing]

    @property
    def visible(self) -> list[str]:
        return self.all[::2]


@dataclass(frozen=True)
class Folder:
    bug: Bug
    root: Path
    environment: Path

    def write(self, text: str) -> None:
        (self.root / self.bug.file).write_text(text, encoding="utf-8")

    def keep_tests(self, tests: Collection[str] | None) -> None:
        """Write the tests afresh: only these, or all if None."""
        shutil.rmtree(self.root / self.bug.tests_folder, ignore_errors=True)
        self.bug.write_tests(self.root)
        if tests is not None:
            for path in (self.root / self.bug.tests_folder).rglob("*.py"):
                file = path.relative_to(self.root).as_posix()
                own = {test.partition("::")[2] for test in tests if test.startswith(f"{file}::")}
                path.write_text(_with_only(own, path.read_text(encoding="utf-8")), encoding="utf-8")

    def outcomes(self) -> dict[str, dict[str, bool]]:
        """Run the tests, in no sandbox. There are no outcomes if that crashes or hangs."""
        results = self.root.with_name("outcomes.json")
        results.write_text("{}")
        options = ["-p", "no:cacheprovider", "--continue-on-collection-errors", "--tb=no"]
        # Bytecode could outlive an edit of the same length that is made within a second.
        python = [self.environment / "bin" / "python", "-B"]
        variables = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
        try:
            subprocess.run(
                [*python, _SCRIPT, results, f"--rootdir={self.root}", *options, self._tests],
                cwd=self.root,
                env=variables | {"PYTHONHASHSEED": "0"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return {}
        return json.loads(results.read_text())

    def not_passing(self, tests: list[str]) -> list[str]:
        """Which of `tests` do not pass, when they are all that the folder has."""
        self.keep_tests(tests)
        outcomes = self.outcomes()
        return [test for test in tests if not _passes(outcomes.get(test))]

    @property
    def _tests(self) -> Path:
        return self.root / self.bug.tests_folder


@contextmanager
def laid_out(bug: Bug) -> Iterator[Folder]:
    """A new project with the bug in it, and no tests yet."""
    with tempfile.TemporaryDirectory(prefix="small-bug-") as scratch:
        root = Path(scratch).resolve() / "project"
        folder = Folder(bug, root, bug.write_project(root))
        folder.write(bug.texts()[1])
        yield folder


def bug_tests(bug: Bug) -> BugTests:
    """Find a bug's tests. That takes two runs of a package's suite, so a real bug's are kept."""
    if not isinstance(bug, RealBug):
        return _found_by_running(bug)
    kept = SAVED / "small-bugs" / f"{hashlib.sha256(bug.id.encode()).hexdigest()[:16]}.json"
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(asdict(_found_by_running(bug))))
    return BugTests(**json.loads(kept.read_text()))


def _found_by_running(bug: Bug) -> BugTests:
    fixed, _ = bug.texts()
    with laid_out(bug) as folder:
        folder.keep_tests(None)
        with_bug = folder.outcomes()
        folder.write(fixed)
        folder.write(_noting_entry(folder.root / bug.file, bug.function))
        with_fix = folder.outcomes()
    if not with_bug or not with_fix:
        raise RuntimeError(f"The tests of {bug.id} did not run.")
    sound = [test for test, outcome in with_fix.items() if _passes(outcome)]
    failing = [test for test in sound if not _passes(with_bug.get(test))]
    reaching = [test for test in sound if with_fix[test]["reached"]]
    return BugTests(failing, [test for test in reaching if test not in failing])


def _passes(outcome: dict[str, bool] | None) -> bool:
    return outcome is not None and outcome["passed"] and not outcome["failed"]


def _noting_entry(path: Path, name: str) -> str:
    function = functions_in(path)[name]
    first = function.node.body[ast.get_docstring(function.node) is not None]
    start = min(node.lineno for node in (first, *getattr(first, "decorator_list", ())))
    lines = function.file_text.split("\n")
    lines.insert(start - 1, f"{' ' * first.col_offset}__import__('builtins').reached_ = True")
    return "\n".join(lines)


def _with_only(tests: set[str], text: str) -> str:
    """A file's text without its other test functions."""
    lines = text.split("\n")

    def cut(body: list[ast.stmt], prefix: str) -> None:
        left = len(body)
        for node in reversed(body):
            if isinstance(node, ast.ClassDef):
                cut(node.body, f"{prefix}{node.name}.")
            elif _is_test(node) and prefix + node.name not in tests:
                left -= 1
                start = min(part.lineno for part in (node, *node.decorator_list)) - 1
                while start and not lines[start - 1].strip():
                    start -= 1
                filler = [f"{' ' * node.col_offset}pass"] if prefix and not left else []
                lines[start : node.end_lineno] = filler

    cut(ast.parse(text).body, "")
    return "\n".join(lines)


def _is_test(node: ast.stmt) -> bool:
    return (
        isinstance(node, FunctionNode)
        and node.name.startswith("test")
        and not any(_FIXTURE.match(ast.unparse(decorator)) for decorator in node.decorator_list)
    )
