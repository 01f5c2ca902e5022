"""Where a project keeps its tests."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator
from glob import glob
from itertools import islice, takewhile
from pathlib import Path

from techlead.core.errors import InputError
from techlead.core.tests_naming import TEST_FOLDERS, is_test_file
from techlead.workspace.interpreter import is_environment
from techlead.workspace.modules import import_base, module_stem
from techlead.workspace.pytest_settings import matches, pytest_setting
from techlead.workspace.walk import walk

_NOT_THE_PROJECTS = {"node_modules", "site-packages", "__pycache__"}
_MAX_FOLDERS = 5000


def find_python_files(root: Path) -> Iterator[Path]:
    for folder in islice(walk(root, _is_foreign), 1 + _MAX_FOLDERS):
        yield from (path for path in folder.files() if path.name.endswith(".py"))


def _is_foreign(folder: Path) -> bool:
    if folder.name in ("build", "dist"):
        return not os.access(folder / "__init__.py", os.F_OK)
    return folder.name[0] == "." or folder.name in _NOT_THE_PROJECTS or is_environment(folder)


def choose_test_file(source: Path, root: Path) -> Path:
    """The file that tests `source`, or the one that should, by the project's own habits."""
    if is_test_file(source):
        raise InputError(f"{source.name} is a test file: select the code that the tests are for.")
    stem = module_stem(source).lstrip("_")
    tests = list(filter(is_test_file, find_python_files(root)))
    suffixed = Counter(path.name.endswith("_test.py") for path in tests)
    name = f"{stem}_test.py" if suffixed[True] > suffixed[False] else f"test_{stem}.py"
    folders = list(_likely_folders(source, root))
    for folder in (source.parent, *folders):
        for existing in (f"test_{stem}.py", f"{stem}_test.py"):
            if (folder / existing).is_file():
                return folder / existing
    namesakes = [
        path
        for path in tests
        if path.name == name
        # In a folder named for another package, it tests that package's module of the same name.
        and not any(part.is_dir() for part in _packages_named_in(path, source, root))
    ]
    if len(namesakes) == 1:
        return namesakes[0]
    if (source.parent / "tests.py").is_file():
        return source.parent / "tests.py"
    if any(path.parent == source.parent for path in tests):
        return source.parent / name
    if folder_in_use := next((folder for folder in folders if folder.is_dir()), None):
        return folder_in_use / name
    is_packaged = (root / "pyproject.toml").exists() or source.parent != root
    return root / "tests" / name if is_packaged else source.parent / name


def _packages_named_in(test: Path, source: Path, root: Path) -> Iterator[Path]:
    base = import_base(source, root)
    package = base / source.relative_to(base).parts[0]
    for part in test.parent.relative_to(root).parts:
        if part not in TEST_FOLDERS and part not in source.parts:
            yield from (base / part, package / part)


def _likely_folders(source: Path, root: Path) -> Iterator[Path]:
    """Test folders from the nearest up, each first as a mirror of the source's own folders."""
    homes = [
        folder / name
        for folder in source.parents
        if folder.is_relative_to(root)
        for name in TEST_FOLDERS
    ]
    packages = source.parent.relative_to(import_base(source, root)).parts
    for home in (*(own for own in _test_paths(root) if own != root), *homes):
        for skipped in range(len(packages) + 1):
            yield home.joinpath(*packages[skipped:])


def _test_paths(root: Path) -> list[Path]:
    """Pytest's `testpaths`, with their wildcards filled in."""
    folders = (
        root / found
        for path in pytest_setting(root, "testpaths")
        for found in sorted(glob(path, root_dir=root, recursive=True)) or [path]  # noqa: PTH207
    )
    return [folder for folder in folders if folder.resolve().is_relative_to(root)]


def in_the_suite(tests: list[Path], root: Path, changed: Collection[Path]) -> list[Path]:
    """Without those that the project's own run leaves out, such as its examples' tests."""
    folders, unvisited = _test_paths(root), pytest_setting(root, "norecursedirs")
    options = " ".join(pytest_setting(root, "addopts"))
    ignored = {root / path for path in re.findall(r"--ignore[= ](\S+)", options)}

    def is_left_out(test: Path) -> bool:
        places = takewhile(lambda place: place not in (root, *folders), (test, *test.parents))
        return any(
            place in ignored or (place != test and matches(place, unvisited)) for place in places
        )

    tests = [test for test in tests if test in changed or not is_left_out(test)]
    inside = {test for test in tests if any(map(test.is_relative_to, folders))}
    # A change outside the suite's reach may have tests of its own beside it.
    homes = {folder for file in changed for folder in file.parents} - {root}
    taken = inside | {test for test in tests if _home_of(test) in homes or test in changed}
    return [test for test in tests if test in taken] if inside else tests


def _home_of(test: Path) -> Path:
    """The folder of the code that `test` is kept with."""
    return test.parents[1] if test.parent.name in TEST_FOLDERS else test.parent
