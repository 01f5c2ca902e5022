"""The findings of a search for bugs."""

from techlead.core.document import Document
from techlead.core.evidence import Severity
from techlead.core.review import Proof, ReviewFinding

BUG, CRASH = "bug", "crash"
_RULES = {
    BUG: "A suspected bug, with a test that fails for that reason.",
    CRASH: "An input that fits the type hints crashes the code.",
}


def on_line(
    document: Document, line: int, rule: str, severity: Severity, message: str
) -> ReviewFinding:
    """A finding on all the code of `line`, counted from 0."""
    text = document.lines[line].rstrip()
    start, told = len(text) - len(text.lstrip()), _RULES.get(rule, f"ruff's security rule {rule}.")
    return ReviewFinding(
        rule,
        severity,
        document.path,
        line + 1,
        message,
        column=start,
        end=(line, len(text)),
        quote=text[start:],
        rule_text=told,
        is_from_bug_search=True,
    )


def in_words(proof: Proof) -> str:
    problem, failure = proof.problem.rstrip("."), proof.failure.rstrip(".")
    return f"{problem}. Its test fails with {failure}. That rests on {proof.basis}."
