"""Finding the test files, and the tests in them, that may exercise a change."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from techlead.core.tests_naming import is_test_file
from techlead.guard.analysis.users import with_possible_users
from techlead.syntax.assertions import is_test
from techlead.syntax.outline import Statement, names_in, outline, walk
from techlead.workspace.modules import module_stem, top_package
from techlead.workspace.tests_layout import configured_test_folders, find_python_files

_MOST_FILES = 30
_HOPS = 3
_MOST_USERS = 200
_FEW_TESTS = 150
"""Up to this many, all the tests in the related files run, and not just those that name it."""
_LARGEST_FILE = 2_000_000


@dataclass(frozen=True)
class RelatedFile:
    path: Path
    only: tuple[str, ...] = ()
    """Its top-level tests and classes that should run; with none, all."""


def find_related(
    root: Path, names: Mapping[Path, frozenset[str]], files: Mapping[Path, str | None]
) -> list[RelatedFile]:
    """The test files that may exercise a change, the closest first.

    `names` are those that each changed file's change can be reached by; `files` the overlay.
    """
    paths = {*find_python_files(root), *(path for path in files if path.is_relative_to(root))}
    texts = {path: _text(path, files) for path in sorted(paths)}
    reach = dict(names)
    newest = dict(names)
    for _ in range(_HOPS):
        sources, newest = newest, {}
        sought = frozenset[str]().union(*sources.values())
        for path, text in texts.items():
            if path in reach or is_test_file(path) or not any(name in text for name in sought):
                continue
            used = {
                name
                for source, own in sources.items()
                if _imports(text, source, root)
                for name in own
            }
            if used & names_in(text) and len(reach) + len(newest) < _MOST_USERS:
                newest[path] = with_possible_users(used, outline(text).statements)
        reach |= newest
    wanted = frozenset[str]().union(*reach.values())

    def closeness(path: Path) -> int:
        text = texts[path]
        if path in names:
            return 4
        sources = [source for source in reach if not is_test_file(source)]
        is_beside = any(_is_named_for(path, source, root) for source in sources)
        if not is_beside and not any(_imports(text, source, root) for source in sources):
            return 0
        names_the_module = any(module_stem(source) in text for source in sources)
        score = 2 if wanted & names_in(text) else 0
        return score + 1 if is_beside or names_the_module else score

    scores = {path: closeness(path) for path, text in texts.items() if text and is_test_file(path)}
    # Another package may have a module of the same name, whose tests score as well.
    own = set(importing_packages_of(names, filter(scores.get, scores), root, texts))
    related = sorted(filter(scores.get, scores), key=lambda path: (-scores[path], path not in own))
    chosen = _in_the_suite(related, root, names)[:_MOST_FILES]
    if sum(len(re.findall(r"def test", texts[path])) for path in chosen) <= _FEW_TESTS:
        return [RelatedFile(path) for path in chosen]
    conftests = [path for path in reach if path.name == "conftest.py" and path in texts]
    served = [
        path.parent if path in conftests else path
        for path in (*conftests, *chosen)
        if _reaches_unasked(texts[path], wanted)
    ]
    whole = {path for path in chosen if any(map(path.is_relative_to, served))}
    found = (RelatedFile(p, () if p in whole else _tests_naming(texts[p], wanted)) for p in chosen)
    narrowed = [file for file in found if file.only or file.path in whole]
    return narrowed or [RelatedFile(path) for path in chosen]


def find_suite(
    root: Path, changed: Collection[Path], files: Mapping[Path, str | None]
) -> dict[Path, int]:
    """Every test file that the project's own run takes, with its number of test functions."""
    paths = {*find_python_files(root), *(path for path in files if path.is_relative_to(root))}
    tests = _in_the_suite(sorted(filter(is_test_file, paths)), root, changed)
    return {path: text.count("def test") for path in tests if (text := _text(path, files))}


def importing_packages_of(
    sources: Collection[Path], tests: Iterable[Path], root: Path, files: Mapping[Path, str | None]
) -> list[Path]:
    """The `tests` that import from a top-level package that holds one of `sources`."""
    packages = {top_package(source, root) for source in sources if source.is_relative_to(root)}
    return [test for test in tests if _imports_any(_text(test, files), packages)]


def is_star_imported(source: Path, root: Path, files: Mapping[Path, str | None]) -> bool:
    """Whether a file of the project may take all the public names of `source`."""
    stem = re.escape(module_stem(source))
    module = rf"(?:\b{stem}|\.)" if source.name == "__init__.py" else rf"\b{stem}"
    statement = re.compile(rf"{module}\s+import\s*\*")
    return any(statement.search(_text(path, files)) for path in {*find_python_files(root), *files})


def _in_the_suite(tests: list[Path], root: Path, changed: Collection[Path]) -> list[Path]:
    """Without those that the project's own run leaves out, such as its examples' tests."""
    folders = configured_test_folders(root)
    inside = {test for test in tests if any(map(test.is_relative_to, folders))}
    # A change outside the suite's reach may have tests of its own beside it.
    homes = {folder for file in changed for folder in file.parents} - {root}
    near = {test for test in tests if _home_of(test) in homes}
    return [test for test in tests if test in inside | near or test in changed] if inside else tests


def _home_of(test: Path) -> Path:
    """The folder of the code that `test` is kept with."""
    return test.parents[1] if test.parent.name in ("tests", "test") else test.parent


def uses_of_tests(
    files: Sequence[RelatedFile], overlay: Mapping[Path, str | None]
) -> dict[str, set[str]]:
    """The names that each test function writes, by its own bare name."""
    uses: dict[str, set[str]] = {}
    for file in files:
        for test in filter(is_test, walk(outline(_text(file.path, overlay)).statements)):
            uses.setdefault(test.name or "", set()).update(_uses(test))
    return uses


def _reaches_unasked(text: str, names: frozenset[str]) -> bool:
    """Whether it has a fixture that writes one of `names`, and that tests get without naming it."""
    functions = outline(text).statements if "autouse" in text else ()
    used = (_uses(function) for function in functions if function.is_function)
    return any("autouse" in own and own & names for own in used)


def _tests_naming(text: str, names: frozenset[str]) -> tuple[str, ...]:
    statements = outline(text).statements
    names = with_possible_users(
        names, [statement for statement in statements if not statement.is_class]
    )
    holders = (
        statement
        for statement in statements
        if statement.name and any(map(is_test, walk([statement])))
    )
    return tuple(holder.name or "" for holder in holders if _uses(holder) & names)


def _uses(statement: Statement) -> set[str]:
    parts = walk([statement])
    return names_in(" ".join(inner.code for part in parts for inner in (part, *part.decorators)))


def _text(path: Path, files: Mapping[Path, str | None]) -> str:
    if path in files:
        return files[path] or ""
    try:
        is_readable = path.is_file() and path.stat().st_size <= _LARGEST_FILE
        return path.read_text(encoding="utf-8", errors="replace") if is_readable else ""
    except OSError:
        return ""


def _imports(text: str, source: Path, root: Path) -> bool:
    """Whether `text` may import `source`, or a package that offers its names again."""
    if not source.is_relative_to(root):
        return False
    return _imports_any(text, {module_stem(source), top_package(source, root)})


def _imports_any(text: str, words: Collection[str]) -> bool:
    either = "|".join(re.escape(word) for word in words if word in text)
    return bool(
        either
        and re.search(
            rf"(?m)(?:^\s*(?:lazy\s+)?(?:from|import)\s|import_module|importorskip).*\b(?:{either})\b",
            text,
        )
    )


def _is_named_for(test: Path, source: Path, root: Path) -> bool:
    """Whether `test` is named for `source`.

    So it is, too, if kept in its package, as a Django app's tests are, or if it gets its fixtures.
    """
    if source.name == "conftest.py":
        return test.is_relative_to(source.parent)
    stem = module_stem(source).lstrip("_")
    homes = (source.parent / "tests.py", source.parent / "tests")
    is_in_its_package = source.parent != root and (test in homes or test.parent in homes)
    return is_in_its_package or test.stem in (f"test_{stem}", f"{stem}_test")
