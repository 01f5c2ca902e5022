"""The review agent, through the engine and the command line, with the model scripted."""

import asyncio
import json
import threading
from dataclasses import replace

import pytest

from techlead.core.document import Document, Span
from techlead.core.review import Reviewed, ReviewFinding, ReviewRequest
from tests.support.endpoint import HttpFault, Scripted
from tests.support.model_processes import RecordingHost
from tests.support.reviews import MONEY, SHOP, code_sent, objects_to, places, unreviewed
from tests.support.verdicts import SMALL_MODEL, all_pass, doubt, rules_asked, violation


async def test_every_unit_is_reported_with_exact_places(shop, engine, endpoint):
    host, path = RecordingHost(), shop.root / "app.py"

    result = await engine.review(ReviewRequest(shop.root), host)

    rule = (shop.root / "techlead.toml", 2)
    finding = ReviewFinding(
        "money", "error", path, 5, "A float.", 17, (4, 29), "float(price)", rule
    )
    finding = replace(finding, rule_text="Money is never a float.")
    assert (result.status, result.findings, result.reviewed) == ("refused", (finding,), (path,))
    told = {e.span: e.findings for e in host.events if isinstance(e, Reviewed)}
    assert told == {Span(0, 1): (), Span(3, 5): (finding,), Span(7, 8): (), Span(8, 10): ()}
    assert rules_asked(endpoint.requests[0]) == ["zen", "money"]


async def test_units_are_judged_at_once_and_cancelling_ends_them_all(shop, engine, endpoint):
    endpoint.script_structured(Scripted("", hold=threading.Event()))
    running = asyncio.create_task(engine.review(ReviewRequest(shop.root), RecordingHost()))
    await asyncio.to_thread(endpoint.wait_for_requests, 4)

    running.cancel()

    assert (await running).status == "cancelled"
    await asyncio.to_thread(endpoint.wait_for_disconnects, 4)


async def test_an_unsaved_buffer_wins(shop, engine):
    host, path = RecordingHost(), shop.root / "app.py"
    host.buffers = lambda: {path: Document(path, "\r\n\r\nx = float(price)\r\n", 7)}

    result = await engine.review(ReviewRequest(shop.root, ((path, None),)), host)

    assert [(finding.start, finding.quote) for finding in result.findings] == [
        ((2, 4), "float(price)")
    ]


async def test_explaining_is_one_plain_call(shop, engine, endpoint):
    [finding] = (await engine.review(ReviewRequest(shop.root), RecordingHost())).findings
    shop.write("app.py", f'PASSWORD = "hunter-77-old"\n{SHOP}')
    endpoint.script("Use `Decimal`.")

    result = await engine.explain_finding(finding, RecordingHost())

    assert result.markdown == "**`money`**: Money is never a float.\n\nUse `Decimal`."
    assert result.usage.calls == 1 and "hunter-77" not in json.dumps(endpoint.requests)
    assert 'The line: return "é🛒", float(price)' in code_sent(endpoint.requests[-1])
    shop.write("app.py", "x = 1\n")
    assert "no longer" in (await engine.explain_finding(finding, RecordingHost())).reason


def test_only_what_changed_costs_a_call(shop):
    def run(*words):
        result = shop.run("review", "--json", *words)
        return result.json["usage"]["calls"], places(result)

    assert run() == (4, [("app.py", 5)])
    assert run() == (0, [("app.py", 5)])
    shop.write("app.py", f"\n\n{SHOP}".replace("sum(", "max("))
    assert run() == (1, [("app.py", 7)])
    assert run("--model", "another")[0] == 4
    shop.settings(MONEY.replace("never", "not"))
    assert run()[0] == 4


def test_a_damaged_cache_only_costs_calls(shop, scratch_home):
    shop.run("review")
    (scratch_home / "cache" / "reviews.sqlite").write_text("not a database " * 100)

    results = [shop.run("review", "--json") for _ in range(3)]

    assert [places(result) for result in results] == [[("app.py", 5)]] * 3
    assert results[-1].json["usage"]["calls"] == 0


@pytest.mark.parametrize(
    ("ending", "lines"),
    [
        ("  # techlead: ignore[money]", []),
        ("  # noqa  # techlead: ignore[zen, money]", []),
        ("  # techlead: ignore[zen]", [5]),
        (', "# techlead: ignore[money]"', [5]),
    ],
)
def test_an_ignore_comment_waives_its_rule_on_its_line(shop, ending, lines):
    shop.write("app.py", SHOP.replace("float(price)", f"float(price){ending}"))
    assert [line for _, line in places(shop.run("review", "--json"))] == lines


def test_adding_an_ignore_comment_costs_no_call(shop):
    shop.run("review")
    shop.write("app.py", SHOP.replace("float(price)", "float(price)  # techlead: ignore[money]"))
    result = shop.run("review", "--json")
    assert (result.code, result.json["usage"]["calls"]) == (0, 0)


def test_equal_violations_each_get_their_own_line(shop, endpoint):
    shop.write("app.py", "def f(a):\n    a = float(a)\n    return float( a )\n")
    endpoint.script_structured(objects_to("float(a)", "float(a)", "float(a)"))
    findings = shop.run("review", "--json").json["findings"]
    assert [(f["line"], f["quote"]) for f in findings] == [(2, "float(a)"), (3, "float( a )")]


def test_a_finding_whose_quote_is_not_in_the_code_is_dropped(shop, endpoint):
    endpoint.script_structured(violation("money", "cost = 1.5", "A float."))
    result = shop.run("review", "app.py::label", "--json")
    assert (result.code, places(result)) == (0, []) and "Dropped 1" in result.json["reason"]


def test_an_unreadable_verdict_is_neither_clean_nor_kept(shop, endpoint):
    endpoint.script_structured("Looks fine!")
    result = shop.run("review", "app.py::label", "--json")
    assert (result.code, result.json["reviewed"]) == (1, [])
    assert "no readable verdict" in unreviewed(result)["app.py"]

    endpoint.script_structured(objects_to("float(price)"))
    assert places(shop.run("review", "app.py::label", "--json")) == [("app.py", 5)]


def test_a_spent_budget_names_what_is_left_and_the_next_run_goes_on(shop, endpoint):
    endpoint.script_structured(all_pass)

    first = shop.run("review", "--json", "--max-calls", "3")
    second = shop.run("review", "--json", "--max-calls", "3")

    assert (first.code, unreviewed(first)) == (1, {"app.py": "The budget ran out."})
    assert (second.code, second.json["reviewed"], len(endpoint.requests)) == (0, ["app.py"], 4)


def test_a_review_has_a_larger_budget_unless_the_user_set_one(shop, endpoint, scratch_home):
    shop.write("app.py", "".join(f"def f{n}(): ...\n" for n in range(25)))
    assert shop.run("review").code == 0

    (scratch_home / "config").mkdir()
    (scratch_home / "config" / "config.toml").write_text("budget.calls = 2")
    assert shop.run("review", "--json", "--model", "another").json["usage"]["calls"] == 2


def test_losing_the_model_keeps_what_is_known(shop, endpoint):
    shop.run("review", "app.py::label")
    endpoint.script_structured(HttpFault.saying(401, "Wrong key"))

    result = shop.run("review", "--json")

    assert (result.code, places(result)) == (3, [("app.py", 5)]) and "app.py" in unreviewed(result)


def test_a_function_too_long_for_the_window_is_judged_in_pieces(shop, endpoint, scratch_home):
    (scratch_home / "config").mkdir()
    (scratch_home / "config" / "config.toml").write_text("context_window = 2048")
    steps = "".join(f"    step_{number}(price)\n" for number in range(300))
    shop.write("app.py", f"def run(price):\n{steps}    return float(price)\n")
    shop.write("data.py", f"DATA = {list(range(2000))}\n")

    result = shop.run("review", "--json")

    assert places(result) == [("app.py", 302)] and len(endpoint.requests) > 1
    assert "too long" in unreviewed(result)["data.py"]


@pytest.mark.parametrize(
    ("model", "severity"), [(SMALL_MODEL, "error"), ("smollm2-1.7b", "warning")]
)
def test_a_small_model_is_asked_rule_by_rule(shop, endpoint, model, severity):
    def answer(body):
        if "Rule: Money" not in code_sent(body):
            return doubt(0.02)
        return "yes" if "float(price)" in code_sent(body) else "no"  # Does it break the rule?

    endpoint.script(answer)
    endpoint.script_structured({"line": 'return "é🛒", float(price)'})

    result = shop.run("review", "--json", "--model", model)

    [finding] = result.json["findings"]
    assert (finding["line"], finding["column"], finding["severity"]) == (5, 5, severity)
    assert result.json["usage"]["calls"] == 4 * 2 + 1
    assert ("often wrong" in result.json["reason"]) == (severity == "warning")
