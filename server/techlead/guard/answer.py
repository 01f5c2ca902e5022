"""The guard for an answer: its Python is sound as far as it goes. See `prose` for the rest."""

import contextlib
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from techlead.analyzers.ruff import RuffError, fatal_lints
from techlead.context import RunContext
from techlead.core.actions import Action
from techlead.core.document import Document
from techlead.core.errors import InputError, TechLeadError
from techlead.core.evidence import CheckResult, Evidence, Finding
from techlead.core.intent import Intent
from techlead.guard.checks.types.check import check_types
from techlead.guard.pipeline import CHECKS, ended_by_failure, interrupted, run_guard
from techlead.guard.prose import Sources, check_prose
from techlead.guard.submission import Submission
from techlead.guard.verdict import conclude
from techlead.llm.messages import Reply
from techlead.syntax.fences import find_blocks
from techlead.syntax.indentation import dedent
from techlead.syntax.merge import whole_file_change
from techlead.syntax.outline import outline, syntax_error, walk
from techlead.workspace.modules import find_module, module_name

_ACTION = Action("ask", "Ask", "advice")
_FILE_NAME = "snippet_of_an_answer.py"
_NOT_RUN = [
    CheckResult(check.name, "skipped", "Snippets are not run.")
    for check in CHECKS.values()
    if check.runs_code
]
_ALLOWED_IN_A_FRAGMENT = re.compile(r"F82\d|F70[1246]|F40[35]|TC004")
_OUT_OF_PLACE = re.compile(r"outside|only allowed|no binding for nonlocal")
_ALSO_VARIABLES = re.compile(r"`(code|array|queue|string|token|select|signal|socket|time)`")
"""Modules whose names are just as likely to be variables that a fragment has left undefined."""
_QUOTED_FENCE = re.compile(r"(?ms)^([ \t]*(?:> ?)+)```.*?^\1```")


async def check_answer(
    reply: Reply,
    question: str,
    folder: Path,
    shown: Sequence[Path],
    cited: Sources,
    context: RunContext,
) -> Evidence:
    """Check the snippets in an answer, or else the places that it has `cited`.

    The snippets are checked as if they were a new file in `folder`, for the rules' sake.

    A name that they do not define is looked for in the files that the model was `shown`.
    """
    snippets = snippets_in(reply.text)
    if not reply.cut_off and not any(outline(snippet).statements for snippet in snippets):
        return await check_prose(reply.text, question, cited, context)
    file = Document(folder / _FILE_NAME, "", exists=False)
    shape = _shape(reply, snippets)
    if shape.status == "failed":
        return ended_by_failure([shape])
    code, project = "\n\n".join(snippets), context.project
    submission = Submission(whole_file_change(file, code), Intent(_ACTION, (question,)), context)
    known = [shape, *_NOT_RUN]
    try:
        ruff, undefined = await _ruff(code, file.path, project.root, context.settings.python)
        known.append(ruff)
        if ruff.status != "failed" and project.mode_of("types") != "off":
            known.append(await _types(submission, undefined, shown))
    except TechLeadError as error:
        return interrupted([shape], error)
    evidence = await run_guard(submission, known)
    # No such file exists, so a finding has no line to stand on, and must say what it is about.
    return replace(evidence, checks=tuple(_quoting(check, code) for check in evidence.checks))


def snippets_in(text: str) -> list[str]:
    """The fenced Python, each piece completed so that it can be parsed by itself."""
    text = _QUOTED_FENCE.sub(
        lambda found: re.sub(rf"(?m)^{re.escape(found[1].rstrip())} ?", "", found[0]),
        text.replace("```pycon", "```python"),
    )
    blocks = find_blocks(text) if re.search("```|~~~", text) else []
    # A block with no language may well be output, or a command.
    codes = [
        (block.language, _completed(block.code))
        for block in blocks
        if block.is_python and block.code.strip()
    ]
    return [
        code
        for language, code in codes
        if language or (not syntax_error(code, whole_file=False) and re.search("[(=]|import", code))
    ]


def _completed(code: str) -> str:
    code = dedent(code)
    if code.lstrip().startswith(">>>"):
        import doctest  # Imported late: it brings unittest and pdb.

        with contextlib.suppress(ValueError):
            code = "".join(example.source for example in doctest.DocTestParser().get_examples(code))
    parsed = outline(code)
    lines = [f"{line.text}\n" for line in parsed.lines]
    for statement in reversed(list(walk(parsed.statements))):
        is_bare_signature = (
            statement.is_function and not statement.children and not statement.code.endswith(":")
        )
        if statement.code.endswith(":") and not statement.children:
            lines.insert(statement.head.stop, f"{statement.indent}    ...\n")
        elif is_bare_signature and syntax_error(statement.source, whole_file=False):
            lines[statement.head.stop - 1] = (
                f"{statement.head_lines[-1].without_comment.rstrip()}: ...\n"
            )
    return "".join(lines)


def _shape(reply: Reply, snippets: list[str]) -> CheckResult:
    if reply.cut_off:
        return CheckResult("shape", "failed", "The answer was cut off at its length limit.")
    for snippet in snippets:
        if error := syntax_error(snippet, whole_file=False):
            at = f" at `{error.text.strip()}`" if error.text else ""
            return CheckResult(
                "shape", "failed", f"A snippet is not valid Python{at}: {error.msg}."
            )
    count = f"{len(snippets)} snippets" if len(snippets) > 1 else "a snippet"
    return CheckResult("shape", "passed", f"It holds {count} of valid Python.")


async def _ruff(
    code: str, path: Path, root: Path, python: str | None
) -> tuple[CheckResult, set[str]]:
    """The result, and the names that the snippets use without defining them."""
    try:
        lints = await fatal_lints(code, path, root, python)
    except RuffError as error:
        return CheckResult("ruff", "skipped", f"Not checked: {error}."), set()
    undefined = {lint.message.split("`")[1] for lint in lints if lint.code == "F821"}
    findings = [
        Finding(lint.code, "error", path, lint.line + 1, lint.message)
        for lint in lints
        if not _ALLOWED_IN_A_FRAGMENT.fullmatch(lint.code)
        and not _OUT_OF_PLACE.search(lint.message)
    ]
    return conclude("ruff", findings, "Nothing that would break, undefined names aside."), undefined


async def _types(submission: Submission, undefined: set[str], shown: Sequence[Path]) -> CheckResult:
    """The `types` result for the snippets.

    A snippet may leave out its imports, and may advise a package that is not installed.
    """
    code, root = submission.change.after, submission.project.root
    file = Document(root / _FILE_NAME, "", exists=False)
    imports = {
        name: f"import {name}\n"
        for name in sorted(undefined)
        if f"{name}." in code and _is_known(name, file.path, root)
    }
    for path in (path for path in shown if path.suffix == ".py" and path.is_relative_to(root)):
        module = module_name(path, root)
        with contextlib.suppress(InputError):
            for statement in outline(submission.context.snapshot.read(path).text).statements:
                if statement.name in undefined and module.replace(".", "").isidentifier():
                    imports.setdefault(
                        statement.name or "", f"from {module} import {statement.name}\n"
                    )
    change = whole_file_change(file, "".join(imports.values()) + code)
    result = await check_types(replace(submission, change=change))
    if result.status == "skipped":
        return result
    findings = []
    for found in result.findings:
        finding = replace(found, path=submission.change.before.path, line=found.line - len(imports))
        module = "".join(found.message.split("`")[1:2])
        if found.rule == "import-not-found" and not _is_known(
            module.partition(".")[0], file.path, root
        ):
            message = f"`{module}` is not installed, so what is said of it was not checked"
            findings.append(replace(finding, severity="warning", message=message))
        elif found.severity == "error":
            # The import was a guess, and the name may be a variable that a fragment left out.
            may_be_a_variable = (
                _ALSO_VARIABLES.search(found.message) or module not in sys.stdlib_module_names
            )
            is_a_guess = (
                found.rule == "missing-attribute" and module in imports and may_be_a_variable
            )
            findings.append(replace(finding, severity="warning") if is_a_guess else finding)
    unknown = ", ".join(f"`{name}`" for name in sorted(undefined - imports.keys())[:6])
    aside = (
        f" What it does with {unknown} was not checked, since it never says what that is."
        if unknown
        else ""
    )
    result = conclude("types", findings, "No invented import, attribute or argument.")
    return replace(result, detail=result.detail + aside)


def _is_known(package: str, importer: Path, root: Path) -> bool:
    return package in sys.stdlib_module_names or bool(
        package and find_module(package, importer, root)
    )


def _quoting(result: CheckResult, code: str) -> CheckResult:
    lines = code.split("\n")
    said = [
        f"`{lines[finding.line - 1].strip()}`: {finding.message}"
        for finding in result.findings
        if CHECKS[result.name].needs_quotes and 0 < finding.line <= len(lines)
    ]
    return replace(result, detail=" ".join((result.detail, *said[:3])), findings=())
