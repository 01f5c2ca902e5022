"""The table of how fast checks are, beside an earlier release."""

from statistics import median

from benchmarks.regressions.cases import cases
from benchmarks.regressions.running import Result, load_results, met_a_time_limit, outcome
from benchmarks.regressions.timing import RELEASE, TIMINGS

RESULTS = TIMINGS
_HEAD = ("what", "cases", "today", "beside it", "ratio", "target", "met", "times the plain suite")
_FASTER = (
    ("A first check, from the command line", "first", "old_first", 3),
    ("The same change again, in a warm server", "same", "old_another", 8),
    ("Another change to that function, in a warm server", "another", "old_another", 8),
)
_LARGER_AT_MOST = 2
_LIMITED_UNDER = 0.05
Row = tuple[str, ...]


def table() -> str:
    return report_timings("held-out", load_results(RESULTS))


def report_timings(split: str, results: dict[str, Result]) -> str:
    found = [results[case.id] for case in cases(split) if case.id in results]
    # The time of a check that gave no result says nothing.
    lines = [line for line in found if all(timed["checks"] for timed in line["timed"].values())]
    if not lines:
        return f"There are no results yet: {len(found)} cases were run, and gave none."
    projects = {line["project"]: results[line["project"]] for line in lines}
    suites = {name: suite["seconds"] for name, suite in projects.items() if suite["ran"]}
    rows = [
        _HEAD,
        ("---",) * len(_HEAD),
        *(_faster(lines, suites, *row) for row in _FASTER),
        _limited(lines),
        *_verdicts(lines),
        *_larger([line for line in lines if "larger" in line["timed"]], suites),
    ]
    memory = list({line["project"]: line["megabytes"] for line in lines}.values())
    notes = [
        f"The warm server with its ty held a median of {median(memory):.0f} MB after a project's"
        f" last case, and at most {max(memory)} MB."
    ]
    if suites:
        notes.append(f"The median plain suite took {median(suites.values()):.1f} s.")
    if broken := [name for name in projects if name not in suites]:
        notes.append(f"No ratio to the suite, which plain pytest cannot run: {', '.join(broken)}.")
    if len(found) > len(lines):
        notes.append(f"Cases left out, because a check gave no result: {len(found) - len(lines)}.")
    if differing := sum(map(_changes_verdict, lines)):
        notes.append(f"Cases where today's checks did not all end alike: {differing}.")
    return "\n".join([*(f"| {' | '.join(row)} |" for row in rows), "", " ".join(notes)])


def _faster(
    lines: list[Result], suites: dict[str, float], what: str, new: str, old: str, least: int
) -> Row:
    ours, theirs = _median(lines, new), _median(lines, old)
    return (
        what,
        str(len(lines)),
        f"{ours:.2f} s",
        f"{RELEASE}: {theirs:.2f} s",
        f"{theirs / ours:.1f} times faster",
        f"{least} times faster",
        _met(theirs / ours >= least),
        _beside_suite(lines, suites, new, old),
    )


def _larger(lines: list[Result], suites: dict[str, float]) -> list[Row]:
    if not lines:
        return []
    larger, usual = _median(lines, "larger"), _median(lines, "another")
    row = (
        "That other change, in a project ten times larger",
        str(len(lines)),
        f"{larger:.2f} s",
        f"at the usual size: {usual:.2f} s",
        f"{larger / usual:.2f}",
        f"at most {_LARGER_AT_MOST}",
        _met(larger / usual <= _LARGER_AT_MOST),
        _beside_suite(lines, suites, "larger", "another"),
    )
    return [row]


def _limited(lines: list[Result]) -> Row:
    ours, theirs = (
        sum(met_a_time_limit(line["timed"][name]) for line in lines)
        for name in ("first", "old_first")
    )
    return (
        "First checks that met a time limit",
        str(len(lines)),
        f"{ours} ({ours / len(lines):.0%})",
        f"{RELEASE}: {theirs} ({theirs / len(lines):.0%})",
        "",
        f"under {_LIMITED_UNDER:.0%}",
        _met(ours / len(lines) < _LIMITED_UNDER),
        "",
    )


def _verdicts(lines: list[Result]) -> list[Row]:
    rows = []
    for what, is_regression in (("Regressions caught", True), ("False alarms", False)):
        group = [line for line in lines if (line["kind"] == "regression") == is_regression]
        ours, theirs = (
            sum(outcome(line["timed"][name]) == "failed" for line in group)
            for name in ("first", "old_first")
        )
        met = _met(ours >= theirs if is_regression else ours <= theirs)
        if group:
            beside = f"{RELEASE}: {theirs}"
            rows.append((what, str(len(group)), str(ours), beside, "", "no worse", met, ""))
    return rows


def _changes_verdict(line: Result) -> bool:
    """If so, its times may be of different work."""
    today = (timed for name, timed in line["timed"].items() if not name.startswith("old_"))
    return len(set(map(outcome, today))) > 1


def _median(lines: list[Result], name: str) -> float:
    return median(line["timed"][name]["seconds"] for line in lines)


def _beside_suite(lines: list[Result], suites: dict[str, float], new: str, other: str) -> str:
    if not (lines := [line for line in lines if line["project"] in suites]):
        return ""
    ours, theirs = (
        median(line["timed"][name]["seconds"] / suites[line["project"]] for line in lines)
        for name in (new, other)
    )
    return f"{ours:.2f}, beside {theirs:.2f}"


def _met(is_met: bool) -> str:
    return "yes" if is_met else "**no**"
