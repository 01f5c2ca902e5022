"""Tasks as Markdown."""

import re
from collections.abc import Sequence

from techlead.agents.tasks.staging import in_turn
from techlead.core.tasks import Board, Objective, Task
from techlead.syntax.fences import fence


def exported(objective: Objective, tasks: Sequence[Task], diffs: dict[int, str]) -> str:
    """Texts follow one another with no word about the loop, so that they read as one."""
    parts = [f"# {' '.join(objective.text.split())}"]
    for task in in_turn([each for each in tasks if each.has_succeeded]):
        if task.files:
            parts += [
                f"## {task.title}",
                f"{task.status.capitalize()}. {task.reason}",
                fence(diffs[task.id], "diff"),
            ]
        else:
            parts += [] if task.result.startswith("#") else [f"## {task.title}"]
            parts.append(re.sub(r"\A# ", "## ", task.result))
    if left := [task for task in tasks if task.status in ("open", "running", "failed")]:
        parts += ["## Not done", "\n".join(f"- {task.title} ({task.status})" for task in left)]
    return "\n\n".join(parts) + "\n"


def described(task: Task, diff: str) -> str:
    state = task.status + (", accepted" if task.accepted else ", staged" if task.is_staged else "")
    parts = [
        f"# Task {task.id}: {task.title}",
        f"{state.capitalize()}. {task.reason}".strip(),
        task.about,
    ]
    parts.append(fence(diff, "diff") if diff else task.result)
    parts.append("\n".join(f"- {name} {status}: {detail}" for name, status, detail in task.checks))
    recalled = [
        *(f"task {each}" for each in task.recalled_tasks),
        *(p for p, _ in task.recalled_sources),
    ]
    parts.append(f"Recalled: {', '.join(recalled)}." if recalled else "")
    usage = task.usage
    parts.append(
        f"Cost: {usage.calls} calls, {usage.prompt_tokens + usage.completion_tokens} tokens."
    )
    return "\n\n".join(filter(None, parts)) + "\n"


def listed(board: Board) -> str:
    rows = []
    for objective in board.objectives:
        rows += [f"Objective {objective.id}: {objective.text}", *filter(None, [objective.reason])]
        for task in (each for each in board.tasks if each.objective == objective.id):
            flags = {"accepted": task.accepted, "staged": task.is_staged, "pinned": task.pinned}
            marks = "".join(f" [{flag}]" for flag, is_set in flags.items() if is_set)
            rows.append(f"{task.id:>5}  {task.status:<10}  {task.title}{marks}")
        rows.append("")
    return "\n".join(rows) or "This project has no objectives.\n"
