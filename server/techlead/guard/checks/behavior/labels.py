"""Asking a model which rows of a behavior diff the request asks for."""

import asyncio
import logging
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel

from techlead import prompts
from techlead.core.differences import Row
from techlead.core.errors import BudgetError, ModelError
from techlead.guard.analysis.change import FileAnalysis
from techlead.guard.checks.behavior.excerpt import excerpt
from techlead.guard.checks.behavior.plan import plan_comparison
from techlead.guard.submission import Submission
from techlead.llm.messages import Message, UnreadableReplyError
from techlead.llm.tokens import clipped

_TOKENS_A_ROW = 90
_MEANINGS = {"asked": True, "not asked": False, "unsure": None}
_log = logging.getLogger(__name__)


class RowLabel(BaseModel):
    row: int
    reason: str
    label: Literal["asked", "not asked", "unsure"]


class RowLabels(BaseModel):
    labels: list[RowLabel]


@dataclass(frozen=True)
class Labelled:
    rows: tuple[Row, ...]
    are_reliable: bool = False
    """The model judges well enough for the writer to be sent back."""
    note: str = ""


async def label_rows(rows: tuple[Row, ...], submission: Submission) -> Labelled:
    """`rows` with labels, where a model may be asked. Those of new code get none."""
    intent, gateway = submission.intent, submission.gateway
    request = intent.request if intent.by_model else intent.purpose
    numbered = {number: row for number, row in enumerate(rows, 1) if row.before}
    mode = submission.project.mode_of("judge")
    if not (numbered and request) or intent.why_no_model or mode == "off":
        return Labelled(rows)
    try:
        profile = await gateway.profile("judge")
        if profile.is_slow and intent.failure and not intent.instructions:
            # The request says only that tests must pass, and such a model's labels take long.
            return Labelled(rows)
        room = profile.useful_window // 4
        system, question = prompts.parts("label_rows")
        listed = (
            f"{n}. {r.call}\n   before: {r.before}\n   after: {r.after}"
            for n, r in numbered.items()
        )
        paths = tuple(dict.fromkeys(row.path for row in numbered.values()))
        files = [file for file in submission.analysis.files if file.path in paths]
        excerpts = await asyncio.to_thread(lambda: list(map(_old_code, files)))
        text = question.substitute(
            old="\n\n".join(clipped(code, room // len(excerpts)) for code in excerpts),
            request=clipped(request, room),
            rows="\n".join(listed),
        )
        messages = [
            Message("system", system.template),
            Message("user", text, paths),
        ]
        tokens = _TOKENS_A_ROW * (len(numbered) + 1)
        reply = await gateway.structured("judge", messages, RowLabels, max_tokens=tokens)
    except (ModelError, BudgetError, UnreadableReplyError) as error:
        _log.info("The rows were not labelled: %s", error)
        return Labelled(rows, note="The model gave no readable verdict on what was asked for.")
    said = {
        number: {found.label for found in reply.labels if found.row == number}
        for number in numbered
    }
    labelled = tuple(
        replace(row, intended=_MEANINGS[said[number].pop()])
        if len(said.get(number, ())) == 1
        else row
        for number, row in enumerate(rows, 1)
    )
    return Labelled(labelled, profile.verdicts_block and not profile.is_slow and mode == "block")


def _old_code(file: FileAnalysis) -> str:
    plan = plan_comparison(file)
    return excerpt(plan.old, plan, file.change.before.text)
