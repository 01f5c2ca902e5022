"""Measure how often the shape check refuses sound changes, and how often it catches lost code.

Each case is a function as its maintainers changed it between two releases. It is sent as the
model's reply, once as they wrote it and once with a statement dropped.
"""

import argparse
from collections import Counter
from dataclasses import replace

from benchmarks.losses.cases import SETS, Case, diff, load_cases
from benchmarks.losses.dropping import copies, drop_statement
from benchmarks.losses.editing import Result, edit
from tests.support.endpoint import ScriptedEndpoint


def measure(case: Case, endpoint: ScriptedEndpoint, *, verbose: bool) -> Counter[str]:
    """What this case adds to each figure."""
    old, new = case.functions()
    sound = edit(case, new.code, endpoint)
    is_altered = not sound.is_refused and not sound.written.has_same_tree(new)
    if verbose and sound.is_refused:
        show("Refused", case, sound, diff(old.code, new.code))
    if verbose and is_altered:
        show("Altered", case, sound, diff(new.code, sound.written.code))
    counts = Counter(
        cases=1, refused=sound.is_refused, warned=sound.status == "warned", altered=is_altered
    )
    drop = drop_statement(old, new, seed=case.target)
    if drop is None:
        return counts
    lossy = edit(case, drop.code, endpoint)
    is_kept = copies(drop.statement, lossy.written) >= copies(drop.statement, new)
    is_lost = not lossy.is_refused and not is_kept
    if verbose and is_lost:
        show("Lost", case, lossy, diff(new.code, drop.code))
    counts.update(
        drops=1,
        drops_refused=lossy.is_refused,
        refused_either_way=lossy.is_refused and sound.is_refused,
        put_back=not lossy.is_refused and is_kept,
        lost=is_lost,
        lost_with_warning=is_lost and lossy.status == "warned",
    )
    return counts


def show(heading: str, case: Case, result: Result, changes: str) -> None:
    print(f"{heading}: {case.target} ({case.package} {case.old} to {case.new})")
    print(f"Instruction: {case.instruction}")
    print(f"Shape {result.status}: {result.detail}")
    print(changes)


def report(counts: Counter[str]) -> None:
    def share(part: str, whole: str) -> str:
        return f"{counts[part]} of {counts[whole]}"

    print("As the maintainers wrote it (fewer is better)")
    print("  refused for a loss", share("refused", "cases"))
    print("  warned", share("warned", "cases"))
    print("  accepted, but altered", share("altered", "cases"))
    print("With one statement dropped (none should be lost)")
    either_way = f"({counts['refused_either_way']} also with nothing dropped)"
    print("  refused", share("drops_refused", "drops"), either_way)
    print("  put back", share("put_back", "drops"))
    print("  lost", share("lost", "drops"), f"({counts['lost_with_warning']} with a warning)")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.losses", description=__doc__)
    parser.add_argument("set", choices=SETS)
    parser.add_argument("--instruction", metavar="TEXT", help="use this one for every case")
    parser.add_argument("--verbose", action="store_true", help="show each case that went wrong")
    arguments = parser.parse_args()
    cases = load_cases(arguments.set)
    if arguments.instruction:
        cases = [replace(case, instruction=arguments.instruction) for case in cases]
    counts: Counter[str] = Counter()
    with ScriptedEndpoint() as endpoint:
        for case in cases:
            counts += measure(case, endpoint, verbose=arguments.verbose)
    report(counts)


if __name__ == "__main__":
    main()
