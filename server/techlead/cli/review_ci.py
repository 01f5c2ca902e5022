"""A review for machines: SARIF 2.1.0, and GitHub's workflow commands."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from techlead import __version__
from techlead.core.results import ReviewResult
from techlead.core.review import ReviewFinding
from techlead.core.wording import name_in

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"


def as_sarif(result: ReviewResult) -> dict[str, Any]:
    top = _repository_of(result.root)
    notifications = [
        {
            "level": "warning",
            "message": _message(f"Not reviewed in full. {file.reason}"),
            "locations": [{"physicalLocation": {"artifactLocation": _artifact(top, file.path)}}],
        }
        for file in result.unreviewed
    ]
    has_ended_early = result.status in ("error", "cancelled")
    if has_ended_early:
        notifications.append({"level": "error", "message": _message(result.reason)})
    listed = (*result.findings, *result.unproven)
    rules = {finding.rule: finding.rule_text or finding.rule for finding in listed}
    described = [{"id": id_, "shortDescription": {"text": text}} for id_, text in rules.items()]
    run: dict[str, Any] = {
        "tool": {"driver": {"name": "Tech Lead", "version": __version__, "rules": described}},
        "columnKind": "unicodeCodePoints",
        "invocations": [
            {"executionSuccessful": not notifications, "toolExecutionNotifications": notifications}
        ],
    }
    # In SARIF an empty list says that the code is clean, and no list that nothing is known.
    if result.findings or result.reviewed or not notifications:
        run["results"] = [_result(finding, top) for finding in result.findings]
        # SARIF's own words for a result that a person must decide, and that fails nothing.
        doubt = {"kind": "review", "level": "none"}
        run["results"] += [_result(finding, top) | doubt for finding in result.unproven]
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _result(finding: ReviewFinding, top: Path | None) -> dict[str, Any]:
    region = {
        "startLine": finding.start[0] + 1,
        "startColumn": finding.start[1] + 1,
        "endLine": finding.end[0] + 1,
        "endColumn": finding.end[1] + 1,
        "snippet": {"text": finding.quote},
    }
    place = {"artifactLocation": _artifact(top, finding.path), "region": region}
    return {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": _message(_with_proof(finding)),
        "locations": [{"physicalLocation": place}],
    }


def _with_proof(finding: ReviewFinding) -> str:
    return f"{finding.message}\n\n{finding.proof.test}" if finding.proof else finding.message


def _artifact(top: Path | None, path: Path) -> dict[str, str]:
    if top is None or not path.is_relative_to(top):
        return {"uri": path.as_uri()}
    return {"uri": quote(os.fsencode(name_in(top, path))), "uriBaseId": "%SRCROOT%"}


def _message(text: str) -> dict[str, str]:
    """A SARIF message, escaped.

    Even in plain text, SARIF reads `[words](address)` as a link and `{0}` as a placeholder.
    """
    return {"text": re.sub(r"[][\\]", r"\\\g<0>", text).replace("{", "{{").replace("}", "}}")}


def as_github(result: ReviewResult) -> Iterator[str]:
    top = _repository_of(result.root)
    for finding in (*result.findings, *result.unproven):
        (line, column), (end_line, end_column) = finding.start, finding.end
        place = {"file": name_in(top, finding.path), "line": line + 1, "endLine": end_line + 1}
        if line == end_line:  # GitHub takes no columns otherwise.
            place |= {"col": column + 1, "endColumn": end_column + 1}
        level = "notice" if finding in result.unproven else finding.severity
        yield _command(level, _with_proof(finding), **place, title=f"Tech Lead: {finding.rule}")
    for unreviewed in result.unreviewed:
        file = name_in(top, unreviewed.path)
        yield _command(
            "warning", unreviewed.reason, file=file, title="Tech Lead: not reviewed in full"
        )
    kind = "error" if result.status in ("error", "cancelled") else "notice"
    yield _command(kind, result.reason, title="Tech Lead")


def _command(kind: str, message: str, **properties: object) -> str:
    listed = ",".join(
        f"{key}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in properties.items()
    )
    return f"::{kind} {listed}::{_escaped(message)}"


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _repository_of(root: Path | None) -> Path | None:
    """The top of the repository, from which CI names files. It may hold several projects."""
    folders = (root, *root.parents) if root else ()
    return next((folder for folder in folders if (folder / ".git").exists()), root)
