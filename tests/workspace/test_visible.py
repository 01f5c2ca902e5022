"""Which files a model may see."""

from pathlib import Path

import pytest

from techlead.core.project import load_project
from techlead.workspace import visible
from techlead.workspace.visible import visible_files, why_withheld

FILES = {
    "techlead.toml": ('exclude = ["private/*", "!private/open.py"]', None),
    ".gitignore": ("*.log\n!keep.log\nbuild/\n!build/back.py\n\\\n", None),
    "app.py": ("", None),
    "keep.log": ("", None),
    "run.log": ("", visible.IGNORED),
    "build/back.py": ("", visible.IGNORED),
    "pkg/.gitignore": ("/local.py\n!own.log\n", None),
    "pkg/local.py": ("", visible.IGNORED),
    "pkg/own.log": ("", None),
    "pkg/deep/local.py": ("", None),
    "private/plan.py": ("", visible.EXCLUDED),
    "private/open.py": ("", None),
    "inner/techlead.toml": ('exclude = ["/hidden.py"]', None),
    "inner/hidden.py": ("", visible.EXCLUDED),
    "broken/techlead.toml": ("exclude = [", visible.EXCLUDED),
    ".env": ("", visible.SECRET),
    ".aws/config": ("", visible.SECRET),
    ".techlead/memory.db": ("", visible.NOT_SOURCE),
    "vendor/.git/config": ("", visible.NOT_SOURCE),
    "py/pyvenv.cfg": ("", visible.NOT_SOURCE),
    "py/lib/site.py": ("", visible.NOT_SOURCE),
}


@pytest.fixture
def root(tmp_path):
    for name, (text, _) in FILES.items():
        (tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "project" / name).write_text(text)
    return tmp_path / "project"


def test_the_list_and_the_reasons_agree(root):
    project = load_project(root)
    reasons = {name: reason for name, (_, reason) in FILES.items()}
    assert {name: why_withheld(project, root / name) for name in FILES} == reasons
    listed = sorted(project.name_of(path) for path in visible_files(project))
    assert listed == sorted(name for name in FILES if reasons[name] is None)


@pytest.mark.parametrize(
    ("goal", "reason"),
    [
        ("../other.py", visible.OUTSIDE),
        (".env", visible.SECRET),
        ("run.log", visible.IGNORED),
        ("private/plan.py", visible.EXCLUDED),
        ("app.py", None),
    ],
)
def test_a_link_is_judged_by_where_it_leads(root, goal, reason):
    (root / "link.py").symlink_to(root / goal)
    project = load_project(root)
    assert why_withheld(project, root / "link.py") == reason
    assert root / "link.py" not in visible_files(project)


def test_a_linked_folder_leads_nowhere_new(root):
    (root / "up").symlink_to(root.parent)
    (root / "out").symlink_to(root / "build")
    project = load_project(root)
    assert why_withheld(project, Path("up/other.py")) == visible.OUTSIDE
    assert why_withheld(project, Path("up/../app.py")) == visible.OUTSIDE
    assert why_withheld(project, Path("out/back.py")) == visible.IGNORED


@pytest.mark.parametrize("name", ["../app.py", "/etc/hosts", "a\0b"])
def test_other_places_are_outside(root, name):
    assert why_withheld(load_project(root), Path(name)) == visible.OUTSIDE


def test_the_repository_above_counts_unless_it_ignores_the_whole_project(root):
    (root.parent / ".git").mkdir()
    (root.parent / ".gitignore").write_text("project/app.py\n")
    assert why_withheld(load_project(root), root / "app.py") == visible.IGNORED
    (root.parent / ".gitignore").write_text("*\n")
    assert why_withheld(load_project(root), root / "app.py") is None
    assert why_withheld(load_project(root), root / "run.log") == visible.IGNORED
