"""Choosing a sandbox backend that works."""

import ast

import pytest

from techlead.core.trust import Trust, grant_trust
from techlead.sandbox import NoSandboxError, open_sandbox, opening
from techlead.sandbox.backend import SCRIPTS
from techlead.sandbox.unconfined import Unconfined


async def test_with_no_backend_nothing_runs_until_the_user_allows_it(root, no_backend):
    grant_trust(root, Trust(code=True))
    with pytest.raises(NoSandboxError, match="techlead trust --unsandboxed"):
        await open_sandbox(root, None)
    grant_trust(root, Trust(unsandboxed=True))
    assert (await open_sandbox(root, None)).description == "without a sandbox, as you allowed"


async def test_a_sandbox_that_works_is_used_even_so(root, backend):
    grant_trust(root, Trust(unsandboxed=True))
    assert backend in (await open_sandbox(root, None)).description


async def test_a_backend_that_leaks_fails_its_self_test(root, monkeypatch):
    monkeypatch.setattr(opening, "BACKENDS", (Unconfined(),))
    with pytest.raises(NoSandboxError, match="failed its self-test, as it let a write through"):
        await open_sandbox(root, None)


async def test_a_failed_backend_gives_way_and_is_not_tested_again(root, backend, monkeypatch):
    launches = []

    class Broken(Unconfined):
        def launch(self, command, policy):
            launches.append(command)
            return super().launch(["false"], policy)

    monkeypatch.setattr(opening, "BACKENDS", (Broken(), *opening.BACKENDS))
    for _ in range(2):
        assert backend in (await open_sandbox(root, None)).description
    assert len(launches) == 1


@pytest.mark.parametrize("script", sorted(SCRIPTS.glob("*.py")), ids=lambda path: path.name)
def test_scripts_need_no_new_syntax_and_nothing_of_ours(script):
    tree = ast.parse(script.read_text("utf-8"), feature_version=(3, 8))
    assert "techlead" not in ast.unparse(tree)
