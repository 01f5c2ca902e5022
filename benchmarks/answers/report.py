"""The table and the chart of right answers."""

import json
import math
import re
import statistics
from pathlib import Path
from typing import Any

from benchmarks.answers.arms import ARMS
from benchmarks.endpoints import SAVED

Row = dict[str, Any]
_Z = 1.96
_KINDS = (("right", "#2e7d32"), ("wrong, and offered", "#c62828"), ("nothing offered", "#bdbdbd"))


def results_file(model: str, *, tuning: bool = False) -> Path:
    suffix = "-tuning" if tuning else ""
    return SAVED / f"answers-{re.sub(r'[^a-zA-Z0-9.]+', '-', model)}{suffix}.jsonl"


def rows_in(file: Path) -> list[Row]:
    return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


def table(rows: list[Row]) -> str:
    lines = [
        "| | solved | 95% interval | wrong changes offered | offered that are right "
        "| tokens read / written | seconds |",
        "|---|---|---|---|---|---|---|",
    ]
    for arm, own in _by_arm(rows).items():
        right, wrong, _ = _counts(own)
        low, high = _wilson(right, len(own))
        read, written, seconds = (
            statistics.mean(row[key] for row in own)
            for key in ("prompt_tokens", "reply_tokens", "seconds")
        )
        lines.append(
            f"| {arm} | {right} of {len(own)} | {low:.0%} to {high:.0%} | {wrong} "
            f"| {right / max(right + wrong, 1):.0%} "
            f"| {read:,.0f} / {written:,.0f} | {seconds:.0f} |"
        )
    return "\n".join(lines)


def comparison(rows: list[Row], arm: str, other: str) -> str:
    """Compare two arms, with an exact, two-sided sign test on the problems that only one solved."""
    ours, theirs = ({r["problem"] for r in _by_arm(rows)[a] if r["solved"]} for a in (arm, other))
    wins, losses = len(ours - theirs), len(theirs - ours)
    tail = sum(math.comb(wins + losses, k) for k in range(min(wins, losses) + 1))
    chance = min(1, 2 * tail / 2 ** (wins + losses))
    return f"| {other} | {len(ours) / max(len(theirs), 1):.2f} | {wins} | {losses} | {chance:.3f} |"


def chart(rows: list[Row]) -> str:
    """SVG: a bar an arm."""
    arms, left, width, step = _by_arm(rows), 160, 480, 34
    height = step * len(arms) + 50
    parts = [f'<rect width="660" height="{height}" fill="white"/>']
    for number, (arm, own) in enumerate(arms.items()):
        x, y = left, 10 + step * number
        parts.append(f'<text x="{left - 10}" y="{y + 18}" text-anchor="end">{arm}</text>')
        for count, (_, color) in zip(_counts(own), _KINDS, strict=True):
            size, ink = round(width * count / len(own)), "black" if color == "#bdbdbd" else "white"
            parts.append(f'<rect x="{x}" y="{y}" width="{size}" height="26" fill="{color}"/>')
            place = f'x="{x + size // 2}" y="{y + 18}" text-anchor="middle" fill="{ink}"'
            parts.append(f"<text {place}>{count or ''}</text>")
            x += size
    for x, (kind, color) in zip((left, left + 90, left + 270), _KINDS, strict=True):
        parts.append(f'<rect x="{x}" y="{height - 27}" width="14" height="14" fill="{color}"/>')
        parts.append(f'<text x="{x + 20}" y="{height - 15}">{kind}</text>')
    size = f'width="660" height="{height}" font-family="sans-serif" font-size="14"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *parts, "</svg>\n"])


def _by_arm(rows: list[Row]) -> dict[str, list[Row]]:
    return {arm: own for arm in ARMS if (own := [row for row in rows if row["arm"] == arm])}


def _counts(rows: list[Row]) -> tuple[int, int, int]:
    right, offered = (sum(row[key] for row in rows) for key in ("solved", "offered"))
    return right, offered - right, len(rows) - offered


def _wilson(count: int, total: int) -> tuple[float, float]:
    middle = (count + _Z**2 / 2) / (total + _Z**2)
    half = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
    return middle - half, middle + half
