"""Hints on what really exists, for the retry of an edit that failed on an unknown name."""

import contextlib
import re
import sys

from techlead.agents.attempt import Attempt
from techlead.core.document import split_lines
from techlead.llm.tokens import clipped
from techlead.syntax.imports import imports_of, parse_import
from techlead.syntax.outline import outline
from techlead.tools.catalog import available_tools
from techlead.tools.context import ToolContext
from techlead.tools.errors import ToolError
from techlead.tools.library import describe_name

_MOST_NAMES = 2
_TOKENS_A_NAME = 250
_DOTTED = re.compile(r"(?<![\w.])[^\W\d]\w*(?:\.\w+)*")


async def look_up(attempt: Attempt, context: ToolContext) -> str:
    failure, change = attempt.evidence.failure, attempt.change
    if failure is None or change is None or failure.name not in ("ruff", "types"):
        return ""
    lines = split_lines(change.after)
    full_names = {imported.binds: imported.means for imported in imports_of(outline(change.after))}
    names: list[str] = []
    hints: list[str] = []
    for finding in failure.findings:
        if finding.severity != "error" or finding.path != change.before.path:
            continue
        line = "".join(lines[finding.line - 1 : finding.line]).strip()
        blamed = {
            word
            for quoted in re.findall("`(.+?)`", finding.message)
            for word in re.findall(r"\w+", quoted)
        }
        if finding.rule == "F821" and (modules := blamed & sys.stdlib_module_names):
            hints += [
                f"If you mean the module, begin with `import {module}`." for module in modules
            ]
            continue
        written = [imported.dotted_name for imported in parse_import(line)] or _DOTTED.findall(line)
        for dotted in (
            candidate for candidate in written if candidate.rpartition(".")[2] in blamed
        ):
            first, dot, rest = dotted.partition(".")
            names.append(full_names.get(first, first) + dot + rest)
    found = [await _describe(context, name) for name in [*dict.fromkeys(names)][:_MOST_NAMES]]
    return "\n".join(
        clipped(hint, _TOKENS_A_NAME) for hint in (*dict.fromkeys(hints), *found) if hint
    )


async def _describe(context: ToolContext, dotted: str) -> str:
    if "." in dotted and (described := await describe_name(context, dotted)):
        return described
    tool = (await available_tools(context, edits=False))["find_definition"]
    with contextlib.suppress(ToolError):
        return await tool.call(context, tool.arguments(name=dotted.rpartition(".")[2]))
    return ""
