"""From a check's findings to its result."""

from collections.abc import Sequence
from dataclasses import replace

from techlead.core.evidence import CheckResult, Finding

_SHOWN = 3


def conclude(name: str, findings: Sequence[Finding], all_clear: str) -> CheckResult:
    """`failed` on any error, else `warned` on any finding, else `passed` because `all_clear`."""
    errors = [finding for finding in findings if finding.severity == "error"]
    if not findings:
        return CheckResult(name, "passed", all_clear)
    messages = list(dict.fromkeys(finding.message.rstrip(".") for finding in errors or findings))
    more = f"; and {len(messages) - _SHOWN} more" if len(messages) > _SHOWN else ""
    detail = f"{'; '.join(messages[:_SHOWN])}{more}."
    return CheckResult(name, "failed" if errors else "warned", detail, tuple(findings))


def as_warning(result: CheckResult) -> CheckResult:
    """`result` of a check that the project's settings do not let refuse a change."""
    if result.status != "failed":
        return result
    findings = tuple(replace(finding, severity="warning") for finding in result.findings)
    detail = f"{result.detail} The project's settings make this check only warn."
    return replace(result, status="warned", detail=detail, findings=findings)
