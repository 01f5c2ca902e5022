"""`techlead doctor`: trying each part of the set-up for real."""

from collections.abc import Awaitable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from techlead.analyzers.ruff import RuffError, fatal_lints, style_lints
from techlead.context import Services
from techlead.core import folders
from techlead.core.errors import InputError, TechLeadError
from techlead.core.evidence import CheckResult
from techlead.core.optional_parts import PARTS
from techlead.core.project import find_root, load_project
from techlead.core.results import DoctorResult
from techlead.guard.checks.tests.collecting import collect_tests
from techlead.llm.gateway import Gateway
from techlead.llm.messages import Message, UnreadableReplyError
from techlead.llm.models import Models
from techlead.prompts import render
from techlead.sandbox import NoSandboxError, failed_backends, open_sandbox
from techlead.workspace.interpreter import find_interpreter
from techlead.workspace.interpreter_caveat import interpreter_caveat


class _Readiness(BaseModel):
    word: Literal["ready"]


async def examine_set_up(folder: Path, services: Services, gateway: Gateway) -> DoctorResult:
    checks: list[CheckResult] = []
    errors: list[TechLeadError] = []

    async def attempt(name: str, trial: Awaitable[CheckResult | None]) -> None:
        try:
            checks.extend(filter(None, [await trial]))
        except TechLeadError as error:
            errors.append(error)
            checks.append(CheckResult(name, "failed", str(error)))

    await attempt("settings", _settings(folder))
    await attempt("ruff", _ruff(find_root(folder)))
    await attempt("python", _python(find_root(folder), services.settings.python))
    if checks[-1].status == "failed":
        checks.append(CheckResult("sandbox", "skipped", "Not tried, with no interpreter."))
    else:
        await attempt("sandbox", _sandbox(find_root(folder), services.settings.python))
    if not errors:
        await attempt("tests", collect_tests(load_project(folder), services.settings.python))
    if missing := " ".join(filter(None, (part.why_missing for part in PARTS))):
        checks.append(CheckResult("packages", "warned", missing))
    await attempt("model", _writer(services.models, gateway))
    if checks[-1].status == "passed":
        if services.settings.base_url is None:
            await attempt("device", _device(services.settings.role("writer").model))
        await attempt("judge", _judge(gateway))
    else:
        checks.append(CheckResult("judge", "skipped", "Not tried, because the model was not."))
    if errors:
        return DoctorResult("error", str(errors[0]), checks=tuple(checks), error=errors[0])
    return DoctorResult("ok", "Nothing that was tried failed.", checks=tuple(checks))


async def _settings(folder: Path) -> CheckResult:
    file = folders.config_file()
    yours = f"Yours are in {file}" if file.exists() else f"Yours can go in {file}"
    return CheckResult(
        "settings", "passed", f"{yours}. The project is {load_project(folder).root}."
    )


async def _ruff(root: Path) -> CheckResult:
    sample = root / "sample.py"
    try:
        if not await fatal_lints("undefined\n", sample, root):
            raise RuffError("ruff missed an undefined name")
    except RuffError as error:
        raise InputError(f"Ruff does not work ({error}): install Tech Lead again.") from error
    try:
        await style_lints("", sample, root)
    except RuffError as error:
        return CheckResult("ruff", "warned", f"The project's ruff settings do not load: {error}.")
    return CheckResult("ruff", "passed", "It finds an undefined name, and its settings load.")


async def _python(root: Path, configured_python: str | None) -> CheckResult:
    interpreter = find_interpreter(root, configured_python)
    if caveat := interpreter_caveat(root, configured_python):
        return CheckResult("python", "warned", f"{caveat} It is {interpreter.path}.")
    return CheckResult("python", "passed", f"Checks use {interpreter.origin}: {interpreter.path}.")


async def _sandbox(root: Path, configured_python: str | None) -> CheckResult:
    try:
        sandbox = await open_sandbox(root, configured_python)
    except NoSandboxError as error:
        return CheckResult("sandbox", "warned", str(error))
    async with sandbox.stage({}) as stage:
        finished = await stage.run(["python", "-c", "import sys; print(sys.version.split()[0])"])
    python, output = sandbox.interpreter.path, " ".join(finished.output.split())[-200:]
    if finished.exit_code != 0:
        raise InputError(f"{python} does not run {sandbox.description} ({output}): set `python`.")
    runs = f"Python {output} ({python}) runs {sandbox.description}"
    if failures := failed_backends():
        return CheckResult("sandbox", "warned", f"{runs}, since {'; '.join(failures)}.")
    return CheckResult("sandbox", "passed", f"{runs}.")


async def _writer(models: Models, gateway: Gateway) -> CheckResult:
    await gateway.chat("writer", [Message("user", render("doctor"))], max_tokens=8)
    profile, destination = await gateway.profile("writer"), models.describe()[1]
    detail = f"{profile.name} answers, with a window of {profile.window} tokens."
    return CheckResult("model", "passed", f"{detail} Code goes to {destination}.")


async def _device(model: str | None) -> CheckResult:
    from techlead.llm.embedded.runner import EmbeddedModel

    placement = await EmbeddedModel(model).placement()
    if placement is None:
        detail = (
            "The model's process has not said whether it uses a GPU. An older Tech Lead may have "
            "started it: try again once it has been idle for `keep_warm` seconds."
        )
        return CheckResult("device", "skipped", detail)
    runs = f"The model runs on {placement.device}"
    if placement.shortfall:
        return CheckResult("device", "warned", f"{runs}, since {placement.shortfall}.")
    return CheckResult("device", "passed", f"{runs}.")


async def _judge(gateway: Gateway) -> CheckResult:
    profile = await gateway.profile("judge")
    question = [Message("user", render("doctor"))]
    try:
        await gateway.structured("judge", question, _Readiness, max_tokens=40)
    except UnreadableReplyError:
        detail = f"{profile.name} gave no readable JSON, so the judge check may be skipped."
        return CheckResult("judge", "warned", detail)
    if not profile.verdicts_block:
        return CheckResult(
            "judge", "warned", f"{profile.name} answers, but its verdicts only warn."
        )
    return CheckResult(
        "judge", "passed", f"{profile.name} answers in JSON, and its verdicts block."
    )
