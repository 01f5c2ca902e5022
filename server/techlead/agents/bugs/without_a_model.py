"""The bugs that need no model: ruff's security rules, and typed inputs that crash the code."""

import asyncio
from dataclasses import replace

from techlead.agents.bugs.findings import CRASH, on_line
from techlead.agents.review.plan import Source
from techlead.analyzers.ruff import security_lints
from techlead.core.review import Proof, ReviewFinding
from techlead.guard.checks.behavior.launch import NotRunError
from techlead.guard.checks.behavior.sampling import find_crashes
from techlead.guard.submission import Submission


async def insecure_lines(source: Source, submission: Submission) -> list[ReviewFinding]:
    """Since a revision, only lines that are new count."""
    document = source.document
    return [
        on_line(document, lint.line, lint.code, "warning", f"{lint.message}.")
        for lint in await security_lints(document.text, document.path, source.project.root)
        if any(lint.line in unit for unit in source.units) and submission.change.touches(lint.line)
    ]


async def crashes(source: Source, submission: Submission) -> list[ReviewFinding]:
    """Those on new lines, unless the function's text names the error. Raises NotRunError."""
    document, change = source.document, submission.change
    file = await asyncio.to_thread(lambda: submission.analysis.of(change).new.outline)
    spans = {
        name: found.span
        for name, found in file.definitions()
        if found.is_function and any(unit.overlaps(found.span) for unit in source.units)
    }
    report = await find_crashes(submission, list(spans))
    if report.unloaded:
        raise NotRunError(f"No input was tried on it, since {report.unloaded}.")
    findings = []
    for crash in report.crashes:
        span, masked = spans[crash.name], submission.gateway.masked
        lines = [line - 1 for line in crash.lines if line - 1 in span]
        error = crash.after.removeprefix("raises ")
        if (
            lines
            and change.touches(lines[-1])
            and error.partition("(")[0] not in span.cut(document.text)
        ):
            said = masked(f"{crash.call} {crash.after}")
            proof = Proof(
                said, crash.test, masked(error), "a crash on an input that fits the type hints"
            )
            finding = on_line(
                document, lines[-1], CRASH, "warning", f"{said}, though that fits the type hints."
            )
            findings.append(replace(finding, proof=proof))
    return findings
