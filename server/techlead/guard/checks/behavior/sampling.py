"""Running code that has no old version to be compared with."""

import ast
import asyncio
from collections.abc import Sequence
from typing import Any

from techlead.guard.analysis.change import FileAnalysis
from techlead.guard.analysis.nodes import Function
from techlead.guard.analysis.symbols import CONSTRUCTORS, Symbols, is_private
from techlead.guard.checks.behavior.knowledge import input_hints
from techlead.guard.checks.behavior.launch import SEARCH_SECONDS, run_probe, wait_until_free_to_run
from techlead.guard.checks.behavior.orders import MOST_FUNCTIONS, about_the_code, marked_inputs
from techlead.guard.checks.behavior.report import Difference, Report
from techlead.guard.checks.behavior.uses import parameters
from techlead.guard.submission import Submission

_MOST_SAMPLED = 2
_SECONDS = 3


def stubs_in(file: FileAnalysis) -> set[str]:
    """The functions that had no body yet."""
    return {name for name, old in file.old.outline.definitions() if old.is_function and old.is_stub}


async def sample_new_code(submission: Submission, file: FileAnalysis) -> list[Difference]:
    """A few calls of the functions that are new or have new parameters, with their results."""
    old, new, stubs = file.old.symbols, file.new.symbols, stubs_in(file)
    edited = [
        found.name
        for found in file.definitions
        if found.name in new.functions and not found.is_cosmetic
        if not found.name.endswith(CONSTRUCTORS)
    ]
    added = {
        name: sorted({*parameters(new.functions[name])} - {*parameters(old.functions[name])})
        for name in edited
        if name in old.functions and name not in stubs
    }
    names = [
        name for name in edited if name in stubs or (added.get(name, True) and not is_private(name))
    ]
    if not names:
        return []
    own = {"wants_rows": True, "new_parameters": added, "seconds": _SECONDS}
    return (await _run(submission, names[:_MOST_SAMPLED], new, own)).rows


async def find_crashes(submission: Submission, names: Sequence[str]) -> Report:
    """Inputs that fit the type hints of the functions `names`, and crash them."""
    new = submission.analysis.of(submission.change).new.symbols
    typed = [name for name in names if not is_private(name) and _is_typed(name, new)]
    if not typed:
        return Report()
    own = {"wants_rows": False, "new_parameters": {}, "seconds": SEARCH_SECONDS}
    return await _run(submission, typed[:MOST_FUNCTIONS], new, own)


def _is_typed(name: str, symbols: Symbols) -> bool:
    def is_whole(function: Function) -> bool:
        given = (node for node in ast.walk(function.args) if isinstance(node, ast.arg))
        hints = (node.annotation for node in given if node.arg not in ("self", "cls"))
        return all(hint is not None and "Any" not in ast.unparse(hint) for hint in hints)

    maker = symbols.functions.get(f"{name.rpartition('.')[0]}.__init__")
    function = None if name.endswith(CONSTRUCTORS) else symbols.functions.get(name)
    return function is not None and is_whole(function) and (maker is None or is_whole(maker))


async def _run(
    submission: Submission, names: list[str], symbols: Symbols, own: dict[str, Any]
) -> Report:
    def orders() -> dict[str, Any]:
        return {
            **about_the_code(names, [symbols]),
            "job": "sample",
            "targets": names,
            "known": input_hints(submission, names, [symbols], [submission.change.after]),
            "reworked": [],
            "marked": marked_inputs(submission),
            **own,
        }

    await wait_until_free_to_run(submission)
    given = await asyncio.to_thread(orders)
    return (await run_probe(submission, [submission.new_files], given, Report))[0]
