import tomllib
from pathlib import Path

import pytest

from techlead.guard.checks.behavior.check import check_behavior

CASES = tomllib.loads(Path(__file__).with_name("applications.toml").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", CASES["case"], ids=lambda case: case["name"])
async def test_a_rewrite_of_application_code(case, submit):
    result = await check_behavior(submit(case["before"], case["after"]))

    if "warns" in case:
        assert result.status == "warned"
        assert case["warns"] in result.findings[0].message
    elif case["harmful"]:
        assert result.status == "failed", result.detail
    else:
        assert result.status in ("passed", "warned"), result.detail
        assert result.ran
