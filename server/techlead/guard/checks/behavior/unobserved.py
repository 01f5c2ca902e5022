"""Edits that are seldom without effect, so that agreement means that the effect was not seen."""

from techlead.guard.checks.behavior.plan import Plan


def unobserved_edits(plan: Plan) -> list[str]:
    return []
