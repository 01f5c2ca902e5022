"""Finding the test files, and the tests in them, that may exercise a change."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from techlead.core.tests_naming import is_test_file
from techlead.guard.analysis.users import with_possible_users
from techlead.syntax.assertions import is_test
from techlead.syntax.outline import Statement, names_in, outline, walk
from techlead.workspace.modules import import_base, module_name, module_stem, top_package
from techlead.workspace.pytest_settings import matches, pytest_setting
from techlead.workspace.tests_layout import find_python_files, in_the_suite

_MOST_FILES = 30
_HOPS = 3
_MOST_USERS = 200
_FEW_TESTS = 150
"""Up to this many, all the tests in the related files run, and not just those that name it."""
_LARGEST_FILE = 2_000_000
_TESTS = re.compile("def test|assert")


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
                if _imports(path, text, source, root)
                for name in own
            }
            if used & names_in(text) and len(reach) + len(newest) < _MOST_USERS:
                newest[path] = with_possible_users(used, outline(text).statements)
        reach |= newest
    wanted = frozenset[str]().union(*reach.values())
    # A plugin's fixtures are used without an import.
    fixtures = wanted & {
        name
        for path in reach
        if not is_test_file(path) and path.name != "conftest.py"
        for name in _fixtures_in(texts.get(path, ""))
    }

    def closeness(path: Path) -> int:
        text = texts[path]
        if path in names:
            return 4
        sources = [source for source in reach if not is_test_file(source)]
        is_beside = any(_is_named_for(path, source, root) for source in sources)
        if not is_beside and not any(_imports(path, text, source, root) for source in sources):
            return 2 if fixtures and fixtures & names_in(text) else 0
        names_the_module = any(module_stem(source) in text for source in sources)
        score = 2 if wanted & names_in(text) else 0
        return score + 1 if is_beside or names_the_module else score

    def rank(path: Path) -> tuple[int, int, bool]:
        """Another package may have a module of the same name, whose tests score as well."""
        depth = shared_depth(path, names, root, texts)
        is_named = depth > 0 and any(_is_named_for(path, source, root) for source in names)
        return -scores[path], -depth - is_named, not is_named

    scores = {path: closeness(path) for path in _test_files(texts, root, texts) if texts[path]}
    related = sorted(filter(scores.get, scores), key=rank)
    chosen = in_the_suite(related, root, names)[:_MOST_FILES]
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
    tests = in_the_suite(sorted(_test_files(paths, root, files)), root, changed)
    return {path: text.count("def test") for path in tests if (text := _text(path, files))}


def shared_depth(
    test: Path, sources: Collection[Path], root: Path, files: Mapping[Path, str | None]
) -> int:
    """How many parts of the dotted name of one of `sources` `test` imports, or is kept in."""
    text, depth = _text(test, files), 0
    for source in (source for source in sources if source.is_relative_to(root)):
        base, parts = import_base(source, root), module_name(source, root).split(".")
        for count in range(depth + 1, len(parts) + 1):
            package = parts[:count]
            if test.is_relative_to(base.joinpath(*package)) or _imports_any(
                text, [".".join(package)]
            ):
                depth = count
    return depth


def is_star_imported(source: Path, root: Path, files: Mapping[Path, str | None]) -> bool:
    """Whether a file of the project may take all the public names of `source`."""
    stem = re.escape(module_stem(source))
    module = rf"(?:\b{stem}|\.)" if source.name == "__init__.py" else rf"\b{stem}"
    statement = re.compile(rf"{module}\s+import\s*\*")
    return any(statement.search(_text(path, files)) for path in {*find_python_files(root), *files})


def _test_files(
    paths: Iterable[Path], root: Path, files: Mapping[Path, str | None]
) -> Iterator[Path]:
    """Those with a usual name, or one from pytest's `python_files`."""
    patterns = pytest_setting(root, "python_files")
    for path in paths:
        # The pattern may be `*.py`.
        if is_test_file(path) or (matches(path, patterns) and _TESTS.search(_text(path, files))):
            yield path


def uses_of_tests(
    files: Sequence[RelatedFile], overlay: Mapping[Path, str | None]
) -> dict[str, set[str]]:
    """The names that each test function writes, by its own bare name."""
    uses: dict[str, set[str]] = {}
    for file in files:
        for test in filter(is_test, walk(outline(_text(file.path, overlay)).statements)):
            uses.setdefault(test.name or "", set()).update(_uses(test))
    return uses


def _fixtures_in(text: str) -> set[str]:
    functions = outline(text).statements if "fixture" in text else ()
    return {
        function.name
        for function in functions
        if function.name and any("fixture" in own.code for own in function.decorators)
    }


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


def _imports(path: Path, text: str, source: Path, root: Path) -> bool:
    """Whether the file at `path` may import `source`, or a package that offers its names again."""
    if not source.is_relative_to(root):
        return False
    if source.name == "__init__.py" and path.is_relative_to(source.parent):
        dots = len(path.relative_to(source.parent).parts)
        if re.search(rf"\bfrom\s+\.{{{dots}}}\s*import\b", text):
            return True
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
