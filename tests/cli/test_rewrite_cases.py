"""Rewrites that must keep their behavior, from a table of cases."""

import tomllib
from pathlib import Path

import pytest

FILE = Path(__file__).parents[1] / "cases" / "rewrites.toml"
CASES = tomllib.loads(FILE.read_text(encoding="utf-8"))["case"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_a_rewrite_fails_only_if_it_behaves_differently(case, project):
    result = project.check(case["before"], case["after"], "--same-behavior")
    behavior = result.check("behavior")
    if "witness" in case:
        assert (result.code, behavior["status"]) == (1, "failed")
        [finding] = [
            finding for finding in result.json["findings"] if finding["rule"] == "behavior"
        ]
        assert ", now " in finding["message"]
    else:
        assert (result.code, behavior["status"]) == (0, "passed")
