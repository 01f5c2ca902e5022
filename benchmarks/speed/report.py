"""The last run's samples as a Markdown table."""

import json
import statistics
from collections.abc import Callable
from pathlib import Path

RESULTS = Path(__file__).parents[2] / "build" / "bench" / "speed.json"
_HEAD = ("what", "Tech Lead", "beside it", "ratio", "target", "met")
_PROMPT_CHARACTERS = 800
_IDLE_MEGABYTES = 150
_BOUNDED = 1.1
Row = tuple[str, str, str, str, str, bool | None]
"""The last is None for a row that has no target."""


def table() -> str:
    samples = json.loads(RESULTS.read_text())["samples"]
    median = {name: statistics.median(values) for name, values in samples.items()}
    median["menu_slow"] = statistics.quantiles(samples["menu_busy"], n=20)[-1]
    verdicts = {True: "yes", False: "**no**", None: ""}
    rows = [
        _HEAD,
        ("---",) * len(_HEAD),
        *((*row[:-1], verdicts[row[-1]]) for row in _rows(median)),
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _rows(median: dict[str, float]) -> list[Row]:
    def share(
        what: str,
        ours: str,
        peer: str,
        theirs: str,
        most: float | None,
        unit: Callable[[float], str] = _time,
    ) -> Row:
        ratio = median[ours] / median[theirs]
        target, met = (f"at most {most:g}", ratio <= most) if most else ("", None)
        beside = f"{peer}: {unit(median[theirs])}"
        return what, unit(median[ours]), beside, f"{ratio:.2f}", target, met

    def faster(what: str, ours: str, least: int | None) -> Row:
        ratio = median["aider"] / median[ours]
        target, met = (f"{least} times faster", ratio >= least) if least else ("", None)
        beside = f"Aider: {_time(median['aider'])}"
        return what, _time(median[ours]), beside, f"{ratio:.1f} times faster", target, met

    def idle(what: str, ours: str) -> Row:
        met = median[ours] <= _IDLE_MEGABYTES
        return what, _memory(median[ours]), "", "", _memory(_IDLE_MEGABYTES), met

    prompt = share(
        "Prompt for a two-line function", "prompt_cli", "Aider", "prompt_aider", None, _characters
    )
    parse, tenth = ("one `ast.parse`", "parse"), "at a tenth of the size"
    return [
        share("Spawn to `initialize` reply", "start", "jedi-language-server", "start_jedi", 1),
        share("The same", "start", "importing pygls", "start_pygls", 1.2),
        share("Code-action menu on 2,500 lines", "menu", *parse, 0.25),
        share("The same during three runs", "menu_busy", *parse, 0.25),
        share("The same during three runs, 95th percentile", "menu_slow", *parse, None),
        faster("One small CLI edit, whole process", "cli", 3),
        faster("The same as a server's first edit", "first_edit", None),
        faster("The same in a warm server", "warm", 50),
        faster("That, with the behavior check off", "warm_static", 50),
        (*prompt[:4], _characters(_PROMPT_CHARACTERS), median["prompt_cli"] <= _PROMPT_CHARACTERS),
        ("The judge's prompt for it", _characters(median["prompt_judge"]), "", "", "", None),
        share("Ten times larger: prompt", "prompt_10x", tenth, "prompt_1x", _BOUNDED, _characters),
        share("Ten times larger: time", "time_10x", tenth, "time_1x", 10),
        share("Ten times larger: added memory", "memory_10x", tenth, "memory_1x", 10, _memory),
        idle("Idle server", "idle"),
        idle("Idle server after six edits, with its ty", "idle_after"),
    ]


def _time(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.2f} s"
    return f"{seconds * 1000:.{1 if seconds < 0.1 else 0}f} ms"


def _memory(megabytes: float) -> str:
    return f"{megabytes:.0f} MB"


def _characters(count: float) -> str:
    return f"{count:,.0f} characters"
