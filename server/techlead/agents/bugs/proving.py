"""Running a suspect's test, and telling whether its failure proves the bug."""

import asyncio
import re
import textwrap
from dataclasses import dataclass, replace

from techlead.agents.bugs.suspects import Piece, Question, Suspect
from techlead.core.cells import is_notebook
from techlead.core.review import Proof
from techlead.guard.checks.behavior.launch import NotRunError
from techlead.guard.checks.judge.quotes import squeezed
from techlead.guard.checks.tests.reproduction import run_reproduction, scratch_test_file
from techlead.guard.checks.tests.running import VERDICTS, Report, Result
from techlead.guard.leaks import learn_from_output
from techlead.guard.submission import Submission
from techlead.syntax.errors import SpliceError
from techlead.syntax.fences import fence
from techlead.syntax.merge import whole_file_change
from techlead.syntax.outline import outline, overlapping, walk
from techlead.syntax.splice.tests import splice_tests
from techlead.syntax.target import target_at
from techlead.workspace.modules import module_name

_ALWAYS_FAILS = re.compile(r"assert\s+(?:False|0|None)\b|raise\s|(?:pytest|self)\.fail\(")
_SLIPS = ("IndexError", "ZeroDivisionError", "UnboundLocalError", "NameError")
_RUNNER_ADVICE = "Use -v to get more diff"
_LONGEST = 300
_SHORTEST_QUOTE = 8


class UnprovenError(Exception):
    """The test shows nothing either way. The message is a clause that says why."""


@dataclass(frozen=True)
class Proven:
    proof: Proof
    is_grounded: bool
    """What the test expects rests on something that was verified."""


def locate(suspect: Suspect, question: Question) -> tuple[Piece, int] | None:
    """The piece and the line, from 0, that `suspect` quotes."""
    wanted = squeezed(suspect.line.strip().partition("\n")[0])
    found = [
        (squeezed(piece.document.lines[line]) != wanted, piece, line)
        for piece in (*question.pieces, *question.callers)
        for line in range(piece.span.start, piece.span.stop)
        if wanted and wanted in squeezed(piece.document.lines[line])
    ]
    return min(found, key=lambda place: place[0])[1:] if found else None


async def prove(
    suspect: Suspect, piece: Piece, question: Question, submission: Submission
) -> Proven | None:
    """The proof, or None if the test passes. Raises UnprovenError."""
    if is_notebook(piece.document.path):
        raise UnprovenError("a test cannot import a notebook")
    try:
        test = await asyncio.to_thread(_whole_test, suspect.test, piece, submission)
        failure = _failure(await _run(test, piece, submission), piece, suspect)
        if failure is None:
            return None
        again = _failure(await _run(test, piece, submission), piece, suspect)
        if again is None:
            raise UnprovenError("its test fails only sometimes")
        basis = await _basis(suspect, failure, test, piece, question, submission)
    except (SpliceError, NotRunError) as error:
        await learn_from_output(str(error), submission.project, submission.gateway)
        why = submission.gateway.masked(str(error))[:_LONGEST].rstrip(".")
        raise UnprovenError(f"its test could not be run ({why})") from error
    await learn_from_output(failure.message, submission.project, submission.gateway)
    problem, said = (
        " ".join(submission.gateway.masked(text).split())[:_LONGEST]
        for text in (suspect.problem, failure.message.replace(_RUNNER_ADVICE, ""))
    )
    return Proven(Proof(problem, test, said, basis or "the model's judgement alone"), bool(basis))


def _whole_test(code: str, piece: Piece, submission: Submission) -> str:
    """The model's test with its imports, and without any copy of the code that it is for."""
    path, root = piece.document.path, submission.project.root
    if code.startswith("assert "):
        code = f"def test_suspected_bug():\n{textwrap.indent(code, '    ')}"
    target, reply = (
        target_at(piece.document, piece.span),
        code if "```" in code else fence(f"{code}\n"),
    )
    spliced = splice_tests(target, module_name(path, root), scratch_test_file(path, root), reply)
    tests = (s for s in walk(outline(spliced.change.after).statements) if s.is_function)
    last = (
        test.children[-1]
        for test in tests
        if (test.name or "").startswith("test") and test.children
    )
    if any(_ALWAYS_FAILS.match(s.code) for s in last) and not re.search(r"\breturn\b", code):
        raise UnprovenError("its test can only fail")
    checks = (s.code for s in walk(outline(spliced.change.after).statements))
    if any(re.fullmatch(r"assert\s+[\W\d]+", check) for check in checks):
        raise UnprovenError("its test asserts on constants alone")
    return spliced.change.after


async def _run(test: str, piece: Piece, submission: Submission) -> Report:
    # A function's first lines also run when it is only defined.
    statements = outline(piece.document.text).statements
    heads = {n for s in walk(statements) if s.name for n in range(s.span.start, s.head.stop)}
    lines = [n + 1 for n in range(piece.span.start, piece.span.stop) if n not in heads]
    return await run_reproduction(test, submission, {piece.document.path: lines})


def _failure(report: Report, piece: Piece, suspect: Suspect) -> Result | None:
    """The failure, if it is the one that was foretold; None if the test passes."""
    if report.timed_out:
        raise UnprovenError("its test did not finish")
    ran = {test: result for test, result in report.results.items() if result.status != "skipped"}
    if not ran:
        unloaded = next(iter(report.unloaded.values()), Result("failed"))
        why = unloaded.message or report.trouble or unloaded.kind or "it was not started"
        raise NotRunError(why.strip().partition("\n")[0])
    test, result = min(ran.items(), key=lambda item: item[1].is_pass)
    is_of_a_function = "def " in piece.text
    if not (report.lines.get(test) or (report.lines.get(None) and not is_of_a_function)):
        raise UnprovenError("its test never runs that code")
    if result.is_pass:
        return None
    stated = re.findall(r"\w+", suspect.fails_with)
    if result.kind in VERDICTS:
        is_foretold = not set(stated).isdisjoint(VERDICTS)
    else:
        is_inside = any(line - 1 in piece.span for _, line in result.raised_at)
        is_foretold = result.kind in stated and is_inside
    if not is_foretold:
        raise UnprovenError(f"its test fails for another reason ({result.kind or 'it ends early'})")
    return result


async def _basis(
    suspect: Suspect,
    failure: Result,
    test: str,
    piece: Piece,
    question: Question,
    submission: Submission,
) -> str:
    """What the expectation rests on, as far as that can be verified."""
    old = submission.change.before
    if old.exists:
        as_it_was = replace(submission, change=whole_file_change(old, old.text))
        results = (await run_reproduction(test, as_it_was, {})).results.values()
        if results and all(result.is_pass for result in results):
            return "the old code, on which the test passes"
    if failure.kind not in VERDICTS and _is_a_crash(failure, test, piece):
        return "a crash"
    quote = " ".join(submission.gateway.masked(suspect.quote).split()).strip("\"'`# ")
    wanted = squeezed(quote)
    if len(wanted) < _SHORTEST_QUOTE:
        return ""
    if wanted in squeezed(_prose_about(piece)):
        return f"the docstring or comment “{quote[:_LONGEST]}”"
    for caller in question.callers:
        if wanted in squeezed(caller.text):
            return f"the caller in {caller.document.path.name}: `{quote[:_LONGEST]}`"
    is_here = wanted in squeezed(piece.document.text) and wanted not in squeezed(piece.text)
    return f"the caller `{quote[:_LONGEST]}`" if is_here and suspect.rests_on == "caller" else ""


def _is_a_crash(failure: Result, test: str, piece: Piece) -> bool:
    """Not if the code raises or promises the error, or may have been given the wrong type."""
    document = piece.document
    lines = [line for path, line in failure.raised_at if path == document.path]
    if not lines or document.lines[lines[-1] - 1].lstrip().startswith("raise"):
        return False
    if failure.kind in ("TypeError", "AttributeError"):
        return "NoneType" in failure.message and "None" not in test
    return not re.search(r"(?i)\braise[sd]?\b", _prose_about(piece)) or failure.kind in _SLIPS


def _prose_about(piece: Piece) -> str:
    """Its own docstrings and comments, and the docstrings of the class and module around it."""
    text, span = piece.document.text, piece.span
    file = outline(text)
    around = [s for s in overlapping(file.statements, span) if s.children]
    firsts = [*file.statements[:1], *(statement.children[0] for statement in around)]
    lines = file.lines[span.start : span.stop]
    comments = (line.text[len(line.without_comment) :].replace("#", "") for line in lines)
    return "\n".join((*(first.span.cut(text) for first in firsts if first.is_string), *comments))
