"""Draw a set's cases at random, and print each one's diff, for writing its instruction."""

import argparse
import random
from dataclasses import dataclass
from itertools import chain, zip_longest

from benchmarks.losses.cases import SETS, Case, diff
from benchmarks.releases import changed_functions

_MOST_LINES = 80


@dataclass(frozen=True)
class Draw:
    """How many cases to take, and from where: each package with its older and newer release."""

    size: int
    releases: tuple[tuple[str, str, str], ...]


# A package's ranges of releases must not overlap, or a held-out change could be one tuned on.
_DRAWS = {
    "tuning": (
        Draw(
            size=140,
            releases=(
                ("boltons", "21.0.0", "24.1.0"),
                ("flask", "2.2.5", "3.0.3"),
                ("rich", "12.6.0", "13.9.4"),
                ("tabulate", "0.8.7", "0.8.10"),
                ("httpx", "0.24.1", "0.27.2"),
                ("markdown", "3.3.7", "3.7"),
                ("isodate", "0.6.1", "0.7.2"),
                ("django", "4.2", "5.0"),
            ),
        ),
        Draw(
            size=100,
            releases=(
                ("more-itertools", "9.1.0", "10.5.0"),
                ("jinja2", "3.0.3", "3.1.5"),
                ("arrow", "1.1.0", "1.3.0"),
                ("cachetools", "4.2.4", "5.5.0"),
                ("attrs", "22.2.0", "24.2.0"),
                ("pyparsing", "3.0.9", "3.1.4"),
                ("starlette", "0.27.0", "0.38.6"),
            ),
        ),
        Draw(
            size=100,
            releases=(
                ("boltons", "24.1.0", "25.0.0"),
                ("more-itertools", "10.5.0", "10.8.0"),
                ("flask", "3.0.3", "3.1.2"),
                ("rich", "13.9.4", "14.2.0"),
                ("httpx", "0.27.2", "0.28.1"),
                ("attrs", "24.2.0", "25.4.0"),
                ("markdown", "3.7", "3.10"),
                ("pyparsing", "3.1.4", "3.2.5"),
                ("starlette", "0.38.6", "0.48.0"),
                ("django", "5.0", "5.2"),
            ),
        ),
    ),
    "held-out": (
        Draw(
            size=100,
            releases=(
                ("boltons", "20.0.0", "21.0.0"),
                ("more-itertools", "8.2.0", "9.1.0"),
                ("flask", "2.0.0", "2.2.5"),
                ("rich", "10.0.0", "12.6.0"),
                ("httpx", "0.18.0", "0.24.1"),
                ("attrs", "20.3.0", "22.2.0"),
                ("markdown", "3.2.1", "3.3.7"),
                ("starlette", "0.14.2", "0.27.0"),
                ("django", "4.0", "4.2"),
                ("arrow", "1.0.0", "1.1.0"),
            ),
        ),
    ),
}


def draw(set_name: str) -> list[Case]:
    """The cases of all of a set's draws, without instructions."""
    return sorted(chain.from_iterable(map(_draw_cases, _DRAWS[set_name])))


def _draw_cases(source: Draw) -> list[Case]:
    """The packages take turns, so that a large one does not fill the set."""
    shuffled = []
    for package, old, new in source.releases:
        cases = [
            Case(package, old, new, change.file, change.name, instruction="")
            for change in changed_functions(package, old, new)
            if max(len(change.old.lines), len(change.new.lines)) <= _MOST_LINES
        ]
        random.Random(package).shuffle(cases)
        shuffled.append(cases)
    in_turns = [case for case in chain.from_iterable(zip_longest(*shuffled)) if case]
    return in_turns[: source.size]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=SETS)
    for case in draw(parser.parse_args().set):
        old, new = case.functions()
        print(f"{case.package} {case.old} {case.new} {case.target}\n{diff(old.code, new.code)}")


if __name__ == "__main__":
    main()
