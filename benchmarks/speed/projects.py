"""The projects that are edited, and the edit."""

from dataclasses import dataclass
from pathlib import Path

FILE = "prices.py"
INSTRUCTION = "Round the result to cents."
_FUNCTION = "def total(price, count):\n    return {}\n"
_FILLER = '''\
def tally_{number}(rows, limit={number}):
    """Sum the amounts that are under the limit."""
    sums = {{}}
    for name, amount in rows:
        if amount < limit:
            sums[name] = sums.get(name, 0) + amount
    return sorted(sums.items(), key=lambda pair: pair[1])


'''
_LINES_OF_A_MODULE = 100


@dataclass(frozen=True)
class Edit:
    """The edit to time.

    Each has its own `fee`, so that no cache knows its texts from an earlier one.
    """

    fee: int
    lines: int = 2

    @property
    def line(self) -> int:
        """Where the function starts, counted from 0."""
        return _filler(self.lines - 2).count("\n")

    @property
    def answer(self) -> str:
        return _FUNCTION.format(f"round(price * count + {self.fee}, 2)")

    @property
    def before(self) -> str:
        return _filler(self.lines - 2) + _FUNCTION.format(f"price * count + {self.fee}")

    @property
    def after(self) -> str:
        return _filler(self.lines - 2) + self.answer


def make_project(root: Path, edit: Edit, modules: int = 0) -> Path:
    """The file to edit, beside `modules` others, of which every tenth calls the function."""
    root.mkdir(parents=True, exist_ok=True)
    (root / "pyproject.toml").write_text('[project]\nname = "shop"\nversion = "1"\n')
    for number in range(modules):
        text = _filler(_LINES_OF_A_MODULE) + f"NUMBER = {number}\n"
        if number % 10 == 0:
            text = f"from prices import total\n\n\n{text}COST = total(NUMBER, 2)\n"
        (root / f"part_{number}.py").write_text(text)
    (root / FILE).write_text(edit.before)
    return root / FILE


def _filler(lines: int) -> str:
    count, rest = divmod(lines, _FILLER.count("\n"))
    return "# Prices.\n" * rest + "".join(_FILLER.format(number=n) for n in range(count))
