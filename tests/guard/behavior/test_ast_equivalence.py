import pytest

from techlead.guard.checks.behavior.check import check_behavior

PICK = "import os\n\ndef pick(xs, n=1):\n    out = xs[n]\n    return out\n"
POINT = "from dataclasses import dataclass\n@dataclass\nclass P:\n    x: int\n    y = 0\n"
HINTED = """\
from __future__ import annotations
import os
from typing import TYPE_CHECKING, TypeAlias, TypeVar
if TYPE_CHECKING:
    from collections.abc import Sequence
T = TypeVar("T")
Index: TypeAlias = int | bool

def pick(xs: Sequence[T], n: Index = 1) -> T:
    out: T = xs[n]
    return out
"""


@pytest.mark.parametrize(
    ("action", "before", "after", "complaint"),
    [
        ("document", PICK, PICK.replace("1):", '1):\n    """Pick."""'), ""),
        ("document", "def f():\n    pass\n", 'def f():\n    """Nothing."""\n', ""),
        ("document", PICK, PICK.replace("[n]", "[0]"), "`out = xs[n]` became `out = xs[0]`"),
        ("document", PICK, PICK.replace("xs,", "xs: list,"), "became `def pick(xs: list, n=1):`"),
        ("annotate", PICK, HINTED, ""),
        ("annotate", PICK, HINTED.replace("= 1", "= 2"), "became `def pick(xs, n=2):`"),
        ("annotate", PICK, HINTED.replace("    return out\n", ""), "`return out` was removed"),
        ("annotate", PICK, HINTED.replace("import os\n", ""), "`import os` was removed"),
        ("annotate", PICK, f"import antigravity\n{PICK}", "`import antigravity` was added"),
        ("annotate", PICK, f"{HINTED}print(1)\n", "`print(1)` was added"),
        ("annotate", PICK, f"{HINTED}if not TYPE_CHECKING:\n    exit()\n", "was added"),
        ("annotate", f"{PICK}END = os.sep\n", f"{PICK}END = os.linesep\n", "became"),
        ("annotate", POINT, POINT.replace("y =", "y: int ="), "`y = 0` became"),
    ],
)
async def test_only_what_was_asked_for_may_change(action, before, after, complaint, submit):
    result = await check_behavior(submit(before, after, action=action))
    assert result.status == ("failed" if complaint else "passed"), result.detail
    assert (complaint or "The syntax trees show") in result.detail
