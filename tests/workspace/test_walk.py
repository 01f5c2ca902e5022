"""The one file walker."""

import os

import pytest

from techlead.workspace.walk import walk


@pytest.fixture
def root(tmp_path):
    for name in ("b/deep", "a/deep", "c"):
        (tmp_path / "root" / name).mkdir(parents=True)
    return tmp_path / "root"


def names(root, *arguments, **options):
    folders = walk(root, *arguments, **options)
    return " ".join(folder.path.relative_to(root).as_posix() for folder in folders)


def test_goes_by_name_and_depth_first_unless_told(root):
    assert names(root) == ". a a/deep b b/deep c"
    assert names(root, breadth_first=True) == ". a b c a/deep b/deep"


def test_a_pruned_folder_is_not_entered_but_the_root_is(root):
    assert names(root, lambda folder: folder.name in ("a", "root")) == ". b b/deep c"


def test_the_first_folders_go_ahead_and_are_never_pruned(root):
    first = {root / "b", root / "b/deep"}
    found = names(root, lambda folder: folder.name == "deep", breadth_first=True, first=first)
    assert found == ". b b/deep a c"


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_a_link_to_a_folder_is_neither_followed_nor_a_file(root):
    (root / "file").touch()
    for name, goal in {"to_folder": "a", "to_file": "file", "broken": "x", "loop": "loop"}.items():
        (root / name).symlink_to(goal)

    assert names(root) == ". a a/deep b b/deep c"
    assert [path.name for path in next(walk(root)).files()] == ["broken", "file", "loop", "to_file"]


def test_a_folder_that_cannot_be_read_is_reported_and_passed_over(root):
    errors = []
    folders = walk(root, on_error=errors.append)
    next(folders)
    (root / "a").rename(root / "moved")

    assert [folder.path.name for folder in folders] == ["b", "deep", "c"]
    assert [error.filename for error in errors] == [str(root / "a")]
