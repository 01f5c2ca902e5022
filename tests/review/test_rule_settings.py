"""Rules as they are written in the settings, and the comment that waives one."""

import pytest

from techlead.core.errors import SettingsError
from techlead.core.project import load_project
from techlead.core.rules import ignore_comment
from techlead.guard.checks.rules.waivers import waivers_in

PYPROJECT = '''\
[project]
description = """
[[tool.techlead.rules]]
"""

[[tool.techlead.rules]]
id = "first"
text = "One."

[[tool.techlead.rules]]
'''


@pytest.mark.parametrize(
    ("rest", "line", "said"),
    [
        ('id = "b"\ntext = "Two."\nseverity = "fatal"', 12, "`rules.1.severity`"),
        ('id = "b"\ntxt = "Two."', 11, "did you mean `text`?"),
        ('id = "b"', 9, "rule `b`"),
        ('id = "b"\ntext = " "', 11, "in a sentence"),
        ('text = "Two."\nid = "first"', 11, "two rules have the id `first`"),
        ('id = "b"\ntext = "Two."\ngood = [\n  1,\n]', 12, "`rules.1.good.0`"),
        ('id = "b"\ntext = "Two."\nfunction = "rules.py"', 12, "rules.py:no_print"),
        ('id = "b"\ntext = "Two."\nfunction = "a:b"\nentry_point = "c"', 9, "not both"),
        ('id = "b"\ntext = "Two."\npaths = ["!"]', 12, "not a pattern"),
        ('id = "b"\ntext = Two', 11, "not valid TOML"),
        ('id = "b"\ntext = "Two."\n[tool.techlead]\nignore = ["frist"]', 13, "`first`?"),
    ],
)
def test_a_fault_is_named_with_its_file_key_and_line(tmp_path, rest, line, said):
    (path := tmp_path / "pyproject.toml").write_text(PYPROJECT + rest)

    with pytest.raises(SettingsError) as caught:
        load_project(tmp_path)

    assert (caught.value.path, caught.value.line) == (path, line)
    assert said in str(caught.value) and str(path) in str(caught.value)


def test_rules_in_one_array_each_have_their_line(tmp_path):
    path = tmp_path / "techlead.toml"
    path.write_text('rules = [\n{id = "a", text = "A."},\n{id = "b", text = "B."},\n]\n')
    project = load_project(tmp_path)
    places = [project.defined_at(rule) for rule in project.settings.all_rules.values()]
    assert places == [None, None, (path, 1), (path, 2)]


@pytest.mark.parametrize(
    ("line", "waived"),
    [
        ("x = 1", "x = 1  # techlead: ignore[a]"),
        ("x = 1 \r\n", "x = 1  # techlead: ignore[a]\r\n"),
        ("x = 1  # noqa", "x = 1  # noqa  # techlead: ignore[a]"),
        ("x = 1  # techlead: ignore[b] as agreed", "x = 1  # techlead: ignore[b, a] as agreed"),
        ("x = 1  # techlead: ignore[a]", "x = 1  # techlead: ignore[a]"),
        ('x = "# techlead: ignore[b]"', 'x = "# techlead: ignore[b]"  # techlead: ignore[a]'),
    ],
)
def test_the_ignore_comment_is_added_or_extended(line, waived):
    assert ignore_comment(line, "a") == waived
    assert (0, "a") in waivers_in(waived)


def test_a_line_that_can_take_no_comment_shares_the_next_ones():
    text = 'a = 1\nb = 2 + \\\n    len("""\nx\n""")  # techlead: ignore[r]\nc = 3\n'
    assert sorted(line for line, _ in waivers_in(text)) == [1, 2, 3, 4]
