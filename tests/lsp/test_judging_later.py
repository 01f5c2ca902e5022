"""A judge that can only warn does not hold back the diff."""

import threading

import pytest

from techlead.core.evidence import CheckResult
from techlead.guard.checks.judge.deferred import joined
from tests.lsp.area import fix
from tests.support.endpoint import Hang, Scripted
from tests.support.verdicts import violation


@pytest.fixture
def shown(rich, app, endpoint):
    def shown(verdict):
        app.with_name("techlead.toml").write_text('checks.judge = "warn"\n')
        endpoint.script_structured(verdict)
        fix(rich, rich.open(app))
        proposal = rich.proposal()
        assert (proposal["status"], proposal["checks"][-1]["status"]) == ("ok", "skipped")
        return proposal

    return shown


def test_its_warning_follows_the_diff(rich, shown):
    spoken, objection = threading.Event(), violation("zen", "return width * height", "Unclear.")
    shown(lambda body: Scripted(objection(body), hold=spoken))
    spoken.set()
    later = rich.proposal()
    assert (later["checks"][-1]["status"], later["findings"][0]["rule"]) == ("warned", "zen")
    assert len(rich.diagnostics()) == 1


def test_a_pass_does_not_stand_for_rules_that_got_no_verdict():
    first, later = (CheckResult("judge", status, "Said.") for status in ("passed", "skipped"))
    assert joined(first, later).status == "skipped"


def test_accepting_does_not_wait_for_it_and_claims_no_verdict(rich, shown, endpoint):
    run = shown(Hang())["run"]
    endpoint.wait_for_requests(2)
    rich.command("accept", run=run)
    rich.apply_edit()
    applied = rich.proposal()
    assert applied["applied"] is True
    assert applied["checks"][-1]["status"] == "skipped"
    endpoint.wait_for_disconnects()
