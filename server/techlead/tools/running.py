"""Running code and tests in the sandbox, with the staged changes in place."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

from techlead.guard.checks.tests.running import Report, run_probe, staged_name
from techlead.sandbox import Limits, Stage
from techlead.tools.context import ToolContext
from techlead.tools.environment import import_bases
from techlead.tools.errors import ToolError
from techlead.tools.files import files_under
from techlead.tools.filtered_sandbox import FilteredSandbox, open_screened
from techlead.tools.tool import tool
from techlead.tools.truncation import both_ends, first_rows, shorten
from techlead.workspace.modules import import_base, module_name
from techlead.workspace.tests_layout import is_test_file

LIMITS = Limits(seconds=20)
_COMMAND = "the project's test command"
_MOST_CITED_FILES = 2000
_MISSES_A_FILE = re.compile("FileNotFoundError|ImportError|ModuleNotFoundError|No such file")
_FENCED = re.compile(r"\s*```\w*\n(.*?)```\s*", re.DOTALL)


@tool("run")
async def run_python(context: ToolContext, code: str) -> str:
    """Run Python code, which can import the project, and show what it prints."""
    fenced = _FENCED.fullmatch(code)
    sandbox = await open_screened(context, grants=False)
    async with sandbox.stage(_overlay(context)) as stage:
        script = stage.scratch / "snippet.py"
        script.write_text(fenced[1] if fenced else code, encoding="utf-8", errors="replace")
        launcher = stage.scratch / "launch.py"
        launcher.write_bytes((Path(__file__).with_name("scripts") / "snippet.py").read_bytes())
        bases = import_bases(context.project.root, await context.files())
        finished = await stage.run(
            ["python", str(launcher), str(script)], LIMITS, import_from=bases
        )
        output = stage.unstage(finished.output)
    context.gateway.learn_secrets(output)
    output = re.sub(r'File "([^"\n]+)", line (\d+)', r"\1:\2", output)
    rows = [both_ends(output, "print less.") if output.strip() else "It printed nothing."]
    if finished.exceeded:
        rows.append(f"It was stopped, as {LIMITS.describe(finished.exceeded)}.")
    elif finished.exit_code:
        rows.append(f"It ended with status {finished.exit_code}.")
    return await sandbox.screened("\n".join(rows + _notes(sandbox, output)))


@tool("run")
async def run_tests(context: ToolContext, path: str = ".") -> str:
    """Run the project's tests, or those in one test file or folder, and list the failures."""
    root, settings = context.project.root, context.project.settings.tests
    place, *cases = path.strip().split("::")
    names = [each.partition("[")[0] for each in cases]
    files = [] if settings.command else await _test_files(context, place)
    everything = await context.files()
    sources = [each for each in everything if each.suffix == ".py"][:_MOST_CITED_FILES]
    scripts = [each.parent for each in files if each.with_name("__init__.py") not in everything]
    bases = [*import_bases(root, everything), *(import_base(each, root) for each in files)]

    def orders(stage: Stage) -> dict[str, Any]:
        chosen = [
            {"path": staged_name(stage, each), "module": module_name(each, root), "only": names[:1]}
            for each in files
        ]
        return {"command": settings.command, "command_name": _COMMAND, "files": chosen}

    sandbox = await open_screened(context, grants=True)
    report = await run_probe(
        sandbox,
        _overlay(context),
        "frameworks",
        orders,
        watched=dict.fromkeys([*files, *sources], ()),
        import_from=list(dict.fromkeys([*bases, *scripts])),
        seconds=settings.seconds,
    )
    results = report.results.values()
    has_failed = report.trouble or any(each.status == "failed" for each in results)
    have_passed = not has_failed and any(each.is_pass for each in results)
    # Screened before it is cut, since half a line would not be recognized.
    rows = (await sandbox.screened("\n".join(_summary(context, report)))).split("\n")
    verdict = "passed" if have_passed else "did not all pass"
    context.endings.append((f"The tests {verdict}: {shorten(rows[0])}", have_passed))
    body = first_rows([shorten(row, 600) for row in rows], "give one test file as `path`.")
    return "\n".join([body, *_notes(sandbox, body)])


async def _test_files(context: ToolContext, place: str) -> list[Path]:
    named = await files_under(context, place)
    files = [each for each in named if each.suffix == ".py" and is_test_file(each)]
    if not files and len(named) == 1:
        wanted = (f"test_{named[0].name}", f"{named[0].stem}_test.py")
        files = [each for each in await context.files() if each.name in wanted]
    if not files:
        raise ToolError(f"No test files are at `{place}`: use list_files with test_*.py.")
    return files


def _summary(context: ToolContext, report: Report) -> list[str]:
    results = dict(report.results)
    command = results.pop(_COMMAND, None)
    counts = Counter("passed" if each.is_pass else each.status for each in results.values())
    rows = [", ".join(f"{count} {status}" for status, count in sorted(counts.items()))]
    if command:
        rows.append(f"The project's own test command ran, and {command.message}.")
    if report.trouble:
        rows.append(f"Trouble: {report.trouble}")
    for name, result in results.items():
        if result.status == "failed":
            places = [f"{context.project.name_of(path)}:{line}" for path, line in result.raised_at]
            where = f" ({', then '.join(dict.fromkeys(places[:1] + places[-1:]))})" * bool(places)
            rows.append(f"FAILED {name}{where}: {' '.join(result.message.split(chr(10)))}")
    return list(filter(None, rows)) or ["No tests ran."]


def _overlay(context: ToolContext) -> dict[Path, str | None]:
    return {path: document.text for path, document in context.unsaved.items()}


def _notes(sandbox: FilteredSandbox, output: str) -> list[str]:
    if sandbox.has_left_out and _MISSES_A_FILE.search(output):
        return ["The project's ignored and excluded files were left out of this run."]
    return []
