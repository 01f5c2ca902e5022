"""Tasks as Markdown."""

import re
from collections.abc import Sequence

from techlead.agents.tasks.staging import in_finish_order
from techlead.core.tasks import ROWS_FOLLOW, Board, Objective, Task
from techlead.core.wording import counted
from techlead.syntax.fences import fence

_MARKUP = re.compile(
    r"""
      [\\`*\[\]<>~$]
    | &(?=\#?\w+;)                     # an entity
    | (?<!\w)_+ | _+(?!\w)             # inside a word, an underscore is no emphasis
    | (?<!\S)\#(?=\#*(?:\s|$))         # either end of a heading
    """,
    re.VERBOSE,
)
_STARTS_A_BLOCK = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+]))")
_CODE_SPAN = re.compile(r"((?<![`\\])`[^`]+`(?!`))")


def exported(objective: Objective, tasks: Sequence[Task], diffs: dict[int, str]) -> str:
    """An objective's results as one document, with no word about the loop between them."""
    parts = [f"# {_as_text(objective.text)}"]
    for task in in_finish_order([task for task in tasks if task.has_succeeded]):
        if task.files:
            parts += [
                f"## {_as_text(task.title)}",
                f"{task.status.capitalize()}. {_with_code_spans(task.reason)}",
                fence(diffs[task.id], "diff"),
            ]
        else:
            parts += [] if task.result.startswith("#") else [f"## {_as_text(task.title)}"]
            parts.append(re.sub(r"\A# ", "## ", task.result))
    if left := [task for task in tasks if task.status in ("open", "running", "failed")]:
        rows = (f"- {_as_text(task.title)} ({task.status})" for task in left)
        parts += ["## Not done", "\n".join(rows)]
    return "\n\n".join(parts) + "\n"


def described(task: Task, diff: str) -> str:
    state = task.status + (", accepted" if task.accepted else ", staged" if task.is_staged else "")
    place, _, code = task.about.partition("\n")
    parts = [
        f"# Task {task.id}: {_as_text(task.title)}",
        f"{state.capitalize()}. {_with_code_spans(task.reason)}".strip(),
        f"{_as_text(place)}\n{code}".strip(),
    ]
    parts.append(fence(diff, "diff") if diff else task.result)
    checks = [
        (name, status, *detail.partition(ROWS_FOLLOW)) for name, status, detail in task.checks
    ]
    parts += [fence(f"{rows}\n", "text") for *_, rows in checks if rows]
    lines = (f"- {name} {status}: {_with_code_spans(said)}" for name, status, said, *_ in checks)
    parts.append("\n".join(lines))
    recalled = [
        *(f"task {number}" for number in task.recalled_tasks),
        *(_as_text(source) for source, _ in task.recalled_sources),
    ]
    parts.append(f"Recalled: {', '.join(recalled)}." if recalled else "")
    usage = task.usage
    tokens = counted(usage.prompt_tokens + usage.completion_tokens, "token")
    parts.append(f"Cost: {counted(usage.calls, 'call')}, {tokens}.")
    return "\n\n".join(filter(None, parts)) + "\n"


def listed(board: Board) -> str:
    rows = []
    for objective in board.objectives:
        rows += [f"Objective {objective.id}: {objective.text}", *filter(None, [objective.reason])]
        for task in (task for task in board.tasks if task.objective == objective.id):
            flags = {"accepted": task.accepted, "staged": task.is_staged, "pinned": task.pinned}
            marks = "".join(f" [{flag}]" for flag, is_set in flags.items() if is_set)
            rows.append(f"{task.id:>5}  {task.status:<10}  {task.title}{marks}")
        rows.append("")
    return "\n".join(rows) or "This project has no objectives.\n"


def _as_text(text: str) -> str:
    """One line of Markdown that shows `text` as it was typed."""
    return _STARTS_A_BLOCK.sub(r"\1\\", _escaped(" ".join(text.split())))


def _with_code_spans(message: str) -> str:
    """Like `_as_text`, for the middle of a line, and keeping what is in backticks as code."""
    pieces = _CODE_SPAN.split(" ".join(message.splitlines()))
    return "".join(piece if index % 2 else _escaped(piece) for index, piece in enumerate(pieces))


def _escaped(text: str) -> str:
    return _MARKUP.sub(lambda match: "".join(f"\\{mark}" for mark in match[0]), text)
