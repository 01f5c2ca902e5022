"""Tasks and the sources that they recalled, placed in a plane by their meaning."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from techlead.agents.tasks.context import TaskContext
from techlead.agents.tasks.similarity import gist, vectors_of
from techlead.core.tasks import Point, Task
from techlead.workspace.visible import Visibility

_COLUMNS, _ROWS = 72, 18


async def map_of(context: TaskContext, tasks: Sequence[Task]) -> tuple[tuple[Point, ...], str]:
    """The points, with both coordinates from 0 to 1, and what placed them."""
    visibility = Visibility(context.project)
    sources = {place: text for task in tasks for place, text in task.recalled_sources}
    for place in sources:
        if (file := re.fullmatch(r"(.+):\d+", place)) and visibility.why_withheld(Path(file[1])):
            sources[place] = place
    if not tasks:
        return (), "There are no tasks to place."
    vectors = await vectors_of(context, [*map(gist, context.shareable(tasks)), *sources.values()])
    centred = vectors.rows - vectors.rows.mean(axis=0)
    # The two directions along which the texts differ most.
    axes = np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    plane = centred @ axes
    spread = np.ptp(plane, axis=0)
    plane = np.where(spread > 1e-6, (plane - plane.min(axis=0)) / np.maximum(spread, 1e-6), 0.5)
    named = [
        *(
            (
                str(task.id),
                task.title,
                task.status,
                (*map(str, task.recalled_tasks), *(place for place, _ in task.recalled_sources)),
            )
            for task in tasks
        ),
        *((place, place, "source", ()) for place in sources),
    ]
    points = tuple(
        Point(key, label, kind, round(float(x), 3), round(float(y), 3), recalled)
        for (key, label, kind, recalled), (x, y) in zip(named, plane, strict=True)
    )
    by = "their words, since no embedding model is available" if vectors.is_by_words else "meaning"
    return points, f"Placed by {by}."


def drawn(points: Sequence[Point]) -> str:
    """The map as text: tasks by their numbers, sources as s1, s2 and so on, and a key."""
    sources = [point.key for point in points if point.kind == "source"]
    tags = {
        point.key: f"s{sources.index(point.key) + 1}" if point.key in sources else point.key
        for point in points
    }
    grid = [[" "] * (_COLUMNS + 8) for _ in range(_ROWS + 1)]
    for point in points:
        row, column, tag = grid[round(point.y * _ROWS)], round(point.x * _COLUMNS), tags[point.key]
        while "".join(row[max(column - 1, 0) : column + len(tag) + 1]).strip():
            column += 1
        row += [" "] * (column + len(tag) - len(row))
        row[column : column + len(tag)] = tag
    key = [
        f"{tags[point.key]:>5}  {point.kind:<10}  {point.label}"
        + (
            f"  (recalled {', '.join(tags[target] for target in point.recalled if target in tags)})"
            if point.recalled
            else ""
        )
        for point in points
    ]
    return "\n".join([*("".join(row).rstrip() for row in grid), "", *key, ""])
