"""An objective and its task lists, for a prompt, in a given number of tokens."""

from collections.abc import Sequence

from techlead.core.tasks import Objective, Task
from techlead.llm.tokens import clipped, count_tokens


def overview(objective: Objective, tasks: Sequence[Task], tokens: int) -> str:
    finished = sorted((task for task in tasks if task.finished), key=lambda task: -task.finished)
    waiting = [task for task in tasks if task.status == "open"]
    parts = [f"Objective: {clipped(objective.text, tokens // 3)}"]
    if finished:
        parts.append(f"Finished tasks, the latest first:\n{listing(finished, tokens // 3)}")
    if waiting:
        parts.append(f"Open tasks:\n{listing(waiting, tokens // 3)}")
    return "\n".join(parts)


def listing(tasks: Sequence[Task], tokens: int) -> str:
    rows: list[str] = []
    for task in tasks:
        row = f"{task.id}. {task.title}" + (
            "" if task.status in ("open", "done") else f" ({task.status})"
        )
        if (tokens := tokens - count_tokens(row) - 1) < 8:
            return "\n".join([*rows, f"and {len(tasks) - len(rows)} more"])
        rows.append(row)
    return "\n".join(rows)
