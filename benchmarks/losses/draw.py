"""Draw a set's cases at random, and print each one's diff, for writing its instruction."""

import argparse
import random
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, zip_longest

from benchmarks.losses.cases import SETS, Case, diff, load_cases
from benchmarks.releases import changed_functions

_MOST_LINES = 80


@dataclass(frozen=True)
class Draw:
    """How many cases to take, and from where: each package with its older and newer release."""

    size: int
    releases: tuple[tuple[str, str, str], ...]


# A package's ranges of releases must not overlap, or one change could be drawn twice.
_TUNING_DRAWS = (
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
)
_HELD_OUT_SIZE = 100


def draw(set_name: str) -> list[Case]:
    """The cases of a set, without instructions."""
    return sorted(_draw_tuning() if set_name == "tuning" else _draw_held_out())


def _draw_tuning() -> list[Case]:
    return [
        case
        for source in _TUNING_DRAWS
        for case in _take_in_turns(_candidates(source.releases), source.size)
    ]


def _draw_held_out() -> list[Case]:
    """Draw from all the releases, leaving out each function that is tuned on in any of them."""
    tuned = {(case.package, case.file, case.name) for case in load_cases("tuning")}
    releases = chain.from_iterable(source.releases for source in _TUNING_DRAWS)
    unseen = [
        case for case in _candidates(releases) if (case.package, case.file, case.name) not in tuned
    ]
    return _take_in_turns(unseen, _HELD_OUT_SIZE)


def _candidates(releases: Iterable[tuple[str, str, str]]) -> list[Case]:
    return [
        Case(package, old, new, change.file, change.name, instruction="")
        for package, old, new in releases
        for change in changed_functions(package, old, new)
        if max(len(change.old.lines), len(change.new.lines)) <= _MOST_LINES
    ]


def _take_in_turns(candidates: list[Case], size: int) -> list[Case]:
    """Take cases at random. The packages take turns, so that a large one does not fill the set."""
    by_package: dict[str, list[Case]] = {}
    for case in candidates:
        by_package.setdefault(case.package, []).append(case)
    for package, cases in by_package.items():
        random.Random(package).shuffle(cases)
    in_turns = [case for case in chain.from_iterable(zip_longest(*by_package.values())) if case]
    return in_turns[:size]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=SETS)
    for case in draw(parser.parse_args().set):
        old, new = case.functions()
        print(f"{case.package} {case.old} {case.new} {case.target}\n{diff(old.code, new.code)}")


if __name__ == "__main__":
    main()
