"""What the probe is told about a change, for made-up inputs and for live ones alike."""

import ast
from collections.abc import Sequence
from typing import Any

from techlead.guard.analysis.symbols import CONSTRUCTORS, Symbols
from techlead.guard.checks.behavior.constants import (
    asks_other_types,
    changed_code,
    changed_constants,
    constants_of,
    optional_keys,
)
from techlead.guard.checks.behavior.declarations import declarations_of
from techlead.guard.checks.behavior.knowledge import written_hints
from techlead.guard.checks.behavior.launch import shared_variables
from techlead.guard.checks.behavior.partial_texts import without_each_hunk, without_each_line
from techlead.guard.checks.behavior.plan import Plan
from techlead.guard.checks.behavior.surroundings import mentions_of, surroundings_of, words_in
from techlead.guard.submission import Submission

MOST_FUNCTIONS = 40


def comparison_orders(submission: Submission, plan: Plan) -> dict[str, Any]:
    names, tables = plan.names[:MOST_FUNCTIONS], (plan.old, plan.new)
    change, surveys = submission.change, submission.intent.behavior == "free"
    texts = [change.before.text]
    edited = changed_code(plan.changed, *tables)
    constructed = (name.rpartition(".")[0] for name in plan.changed if name.endswith(CONSTRUCTORS))
    return {
        **about_the_code([*plan.changed, *names], tables),
        "job": "compare",
        "surveys": surveys,
        "rows": [],
        "goals": [[], []],
        "marked": marked_inputs(submission),
        "edited": [name.rpartition(".")[2] for name in plan.changed],
        "targets": names,
        "planned": names,
        "changed": [name for name in (*plan.changed, *constructed) if name in names],
        "known": written_hints(submission, names, tables, texts) if names else {},
        "changed_constants": changed_constants(edited),
        "changed_words": sorted(words_in([node for part in edited for node in ast.walk(part)])),
        "optional_keys": optional_keys(edited),
        "asks_types": asks_other_types(plan.changed, *tables),
        "reworked": plan.reworked,
        "uses_hashes": plan.old.uses_hashes(plan.names),
        "declarations": declarations_of(plan),
        "partial_texts": without_each_hunk(change),
        "without_each_line": without_each_line(change) if surveys else [],
    }


def about_the_code(names: Sequence[str], tables: Sequence[Symbols]) -> dict[str, Any]:
    """The orders that every job of the probe needs. `tables` are the versions of the module."""
    return {
        "variables": shared_variables(tables),
        "surroundings": surroundings_of(names, tables),
        "mentions": mentions_of(names, tables),
        "constants": constants_of(names, tables),
        "changed_constants": [],
        "edited": [name.rpartition(".")[2] for name in names],
    }


def marked_inputs(submission: Submission) -> list[tuple[str, str]]:
    path = submission.change.before.path
    return [row.replay for row in submission.intent.wrong_rows if row.path == path]
