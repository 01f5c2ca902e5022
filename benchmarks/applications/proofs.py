"""Verify the cases' labels by running tests. The check never sees the proofs."""

import subprocess
from pathlib import Path
from xml.etree import ElementTree

from benchmarks.applications.cases import Case
from benchmarks.applications.projects import apply, scratch_project


def prove(cases: list[Case], whole_split: list[Case]) -> bool:
    """Print what is wrong with each case, and return whether all are sound.

    The application's tests must pass on the original and on every rewrite. A harmful rewrite must
    fail its proof. The original and the harmless rewrites must pass all the proofs.
    """
    is_sound = True
    for application in sorted({case.application for case in cases}):
        proven = [case for case in whole_split if case.application == application and case.harmful]
        for case in (None, *(case for case in cases if case.application == application)):
            is_harmful = case is not None and case.harmful
            with scratch_project(application) as root:
                if case:
                    apply(case, root)
                failed = _failed_tests(root, [case] if is_harmful else proven)
            expected = {f"test_{case.name.replace('-', '_')}"} if is_harmful else set()
            verdict = "ok"
            if failed != expected:
                is_sound = False
                verdict = f"{sorted(failed)} failed, but {sorted(expected)} should"
            print(f"{case.label if case else application}: {verdict}", flush=True)
    return is_sound


def _failed_tests(root: Path, proven: list[Case]) -> set[str]:
    """The names of the tests that fail, among the application's and these cases' proofs."""
    source = "\n\n".join([proven[0].proof_imports, *(case.proof for case in proven)])
    (root / "tests" / "test_proofs.py").write_text(source, encoding="utf-8")
    report = root.parent / "report.xml"
    command = [root / ".venv" / "bin" / "python", "-m", "pytest", f"--junitxml={report}"]
    finished = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
    if finished.returncode not in (0, 1):
        raise SystemExit(f"The tests could not run:\n{finished.stdout}{finished.stderr}")
    return {
        test.attrib["name"]
        for test in ElementTree.parse(report).iter("testcase")
        if any(child.tag in ("failure", "error") for child in test)
    }
