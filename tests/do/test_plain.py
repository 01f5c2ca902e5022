"""Commands that need no model."""

import os

import pytest

from tests.support.agent import acting
from tests.support.cli import fenced
from tests.support.speech import BILLING, HINTED, SAID

AGENT = "Ask the agent"
CART = (
    "class Cart:\n    def total(self): ...\n    def addItem2(self): ...\ndef read_and_log(): ...\n"
)


@pytest.mark.parametrize(
    ("said", "steps"),
    [
        (SAID, "Open: billing.py; Add type hints: billing.py::late_fee"),
        ("Please fix the late-fee function.", "Fix: billing.py::late_fee"),
        ("fix late fees", "Fix: billing.py::late_fee"),
        ("fix late underscore fee", "Fix: billing.py::late_fee"),
        ("document add item two", "Add docstring: store/cart.py::Cart.addItem2"),
        ("simplify cart dot total", "Simplify: store/cart.py::Cart.total"),
        ("simplify total in billing", "Simplify: billing.py::total"),
        ("simplify billing.py::total", "Simplify: billing.py::total"),
        ("open billing, fix total", "Open: billing.py; Fix: billing.py::total"),
        ("open cart", "Open: store/cart.py"),
        ("go to cart", "Open: store/cart.py::Cart"),
        ("go to area and explain it", "Open: app.py::area; Explain: app.py::area"),
        ("write tests for read and log", "Write tests: store/cart.py::read_and_log"),
        ("refine area. Then run the tests.", "Refine selection: app.py::area; Run the tests"),
        ("add a task to fix area and run the tests", "Add task: fix area and run the tests"),
        (
            "change area to multiply and round",
            "Edit with instruction: app.py::area (multiply and round)",
        ),
        (
            "change area to multiply and run the tests",
            "Edit with instruction: app.py::area (multiply); Run the tests",
        ),
        ("add a task to ship, then run the tasks", "Add task: ship; Tasks: run"),
        ("fix add item 3", AGENT),
        ("fix unread and log", AGENT),
        ("review the billing module and check my changes", "Review: billing.py; Check my changes"),
        ("don't fix late fee", AGENT),
        ("fix late fee and leave its name alone", AGENT),
        ("open firefox", AGENT),
        ("fix the rounding", AGENT),
    ],
)
def test_a_command_becomes_its_steps(shop, said, steps):
    shop.write("store/cart.py", CART)
    assert "; ".join(shop.run("do", said, "--dry-run", "--json").json["not_done"]) == steps


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["fix total"], "could be billing.py::total or cart.py::Cart.total: say which"),
        (["fix late_feed"], "did you mean billing.py::late_fee?"),
        (["fix it", "--about", "absent.py"], "absent.py"),
        (["fix this"], "name a function or a file"),
        (["Yes, allow it."], "approves nothing"),
        ([], "exactly one way"),
        (["fix area", "--listen"], "exactly one way"),
    ],
)
def test_it_does_not_guess(shop, words, message):
    shop.write("cart.py", CART)
    result = shop.run("do", *words)
    assert result.code == 2, result.err
    assert message in result.err, result.err


def test_opening_goes_to_where_an_earlier_change_has_moved_the_code(shop, endpoint):
    endpoint.script(fenced('def total(lines):\n    """Sum."""\n    return sum(lines)\n'))
    result = shop.run("do", "document total and go to late fee", "--apply")
    assert result.out.endswith("billing.py:6\n")


def test_a_dry_run_lists_what_it_would_do(shop):
    assert shop.run("do", "open app", "--dry-run").out == "Would do: Open: app.py\n"


def test_the_model_is_named_only_where_it_is_used(shop, endpoint):
    endpoint.script(fenced(HINTED))
    assert "Model:" not in shop.run("do", "run the tests").err
    assert shop.run("do", "annotate late fee").err.count("Model: scripted at 127.0.0.1") == 1


def test_a_withheld_file_is_not_found(shop):
    shop.write(".gitignore", "billing.py\n")
    assert shop.run("do", "fix late fee", "--dry-run", "--json").json["not_done"] == [AGENT]


def test_an_edit_is_guarded_and_written_only_with_apply(shop, endpoint):
    endpoint.script(fenced(HINTED))
    words = ("do", "annotate late fee and open app", "--json", "--base-url", endpoint.url)
    offered = shop.run(*words).json
    assert (offered["not_done"], shop.read("billing.py")) == (["Open: app.py"], BILLING)

    applied = shop.run(*words, "--apply").json
    assert [step["status"] for step in applied["done"]] == ["ok", "ok"]
    assert HINTED in shop.read("billing.py")
    assert len(endpoint.requests) == 2


@pytest.mark.parametrize(("fee", "code", "said"), [(2, 0, "1 passed"), (3, 1, "1 failed")])
def test_failing_tests_stop_what_follows(shop, fee, code, said):
    shop.write(
        "test_fee.py", f"from billing import *\ndef test_it(): assert late_fee(1) == {fee}\n"
    )
    result = shop.run("do", "run the tests and add a task to ship it")
    assert result.code == code
    assert said in result.out
    assert len(shop.run("tasks", "list", "--json").json["tasks"]) == 1 - code


def test_docs_are_looked_up_and_read_aloud(shop, tmp_path_factory, monkeypatch):
    programs = tmp_path_factory.mktemp("bin")
    (programs / "say").write_text(f"#!/bin/sh\ncat > '{programs}/spoken'\n")
    (programs / "say").chmod(0o755)
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
    assert "asyncio.timeout" in shop.run("do", "look up async IO timeouts in the docs").out
    assert not (programs / "spoken").exists()

    shop.run("do", "look up asyncio timeouts in the docs and read it to me")
    assert "Timeout async context manager." in (programs / "spoken").read_text()


def test_the_agent_queues_steps_for_the_editor(shop, endpoint):
    plan = [
        ("go_to_symbol", {"name": "late fee"}),
        ("run_action", {"action": "annotate"}),
        ("add_task", {"title": "Charge less"}),
    ]
    endpoint.script_structured(acting(plan))
    endpoint.script(fenced(HINTED))
    result = shop.run("do", "types on the fee", "--apply", "--json", "--base-url", endpoint.url)
    assert [step["title"] for step in result.json["done"]] == [
        AGENT,
        "Open: billing.py::late_fee",
        "Add type hints: billing.py::late_fee",
        "Add task: Charge less",
    ]
    assert result.json["done"][1]["line"] == 5
    assert HINTED in shop.read("billing.py")
