"""The checks get ready while the model writes."""

import time

import psutil

from tests.lsp.area import fix, hold


def ty_of(client):
    return [
        child for child in psutil.Process(client.process.pid).children() if child.name() == "ty"
    ]


def test_ty_starts_before_the_answer_and_serves_its_check(rich, app, endpoint):
    release = hold(endpoint)
    fix(rich, rich.open(app))
    while not (early := ty_of(rich)):
        time.sleep(0.01)
    release.set()
    assert {check["name"]: check["status"] for check in rich.proposal()["checks"]}[
        "types"
    ] == "passed"
    assert ty_of(rich) == early


def test_ty_is_not_started_where_its_check_is_off(rich, app):
    (app.parent / "techlead.toml").write_text('checks.types = "off"\n')
    fix(rich, rich.open(app))
    assert rich.proposal()["status"] == "ok"
    assert not ty_of(rich)
