"""Each check's result as it comes, and what a client is told of a wrong key."""

import threading

from tests.lsp.area import BROKEN_AREA, NEW_AREA, fenced, fix
from tests.support.endpoint import HttpFault, Scripted
from tests.support.lsp_client import PLAIN
from tests.support.verdicts import all_pass


def test_results_come_before_the_end_and_go_with_their_attempt(rich, app, endpoint):
    off = "".join(f'checks.{name} = "off"\n' for name in ("types", "tests", "behavior"))
    writing, judging = threading.Event(), threading.Event()
    endpoint.script(fenced(BROKEN_AREA), Scripted(fenced(NEW_AREA), hold=writing))
    endpoint.script_structured(lambda body: judging.wait(60) and all_pass(body))
    (app.parent / "techlead.toml").write_text(
        f'{off}[[rules]]\nid = "units"\ntext = "Name the units."\nseverity = "error"\n'
    )

    def going():
        return next(
            iter(rich.statuses and rich.statuses[-1]["runs"]), {"message": "", "checks": []}
        )

    fix(rich, rich.open(app))
    rich.until(lambda: "attempt 2" in going()["message"])
    assert going()["checks"] == []
    assert "last try: ruff failed" in going()["message"]
    writing.set()

    rich.until(lambda: {"name": "judge", "status": "running"} in going()["checks"])
    assert {"name": "ruff", "status": "passed"} in going()["checks"]
    rich.until(lambda: "behavior skipped" in rich.progress[-1].get("message", ""))
    assert "ruff passed" in rich.progress[-1]["message"]
    judging.set()
    assert rich.proposal()["status"] == "ok"


def test_a_wrong_key_is_a_field_and_not_a_wording(connect, app, endpoint):
    client = connect(
        {**PLAIN, "experimental": {"techlead": {"proposals": True, "keyErrors": True}}}
    )
    uri = client.open(app)
    for status, needs_key in ((400, False), (401, True)):
        fault = HttpFault.saying(status, "Please set a valid API key (SOME_KEY).")
        endpoint.script(fault)
        endpoint.script_structured(fault)
        fix(client, uri)
        assert client.proposal()["needsKey"] is needs_key
        client.command("review", uri=uri)
        told = client.take("techlead/keyError" if needs_key else "window/showMessage")
        assert told["params"]["message"].startswith("Review: app.py.")
    endpoint.script(fenced(NEW_AREA))
    endpoint.script_structured(fault)
    fix(client, uri)
    assert client.proposal()["needsKey"], "The key was refused only as the judge was asked."
    client.take_all()
