"""A small model writes only the part of a function that changes."""

import pytest

from techlead.agents.small_model.prefill import Prefill
from techlead.syntax.outline import outline
from tests.support.endpoint import Hang

pytestmark = pytest.mark.behavior("off")

SMALL = "smollm2-1.7b"
HEAD = 'def side(area):\n    """The side of a square.\n\n    >>> side(9)\n    3.0\n    """\n'
BODY = "    return area**0.5\n"


@pytest.fixture
def run(project, endpoint):
    def run(action, code, reply, *more, server="llamacpp"):
        project.write("app.py", code)
        endpoint.pages["/v1/models"] = {"data": [{"id": SMALL, "owned_by": server}]}
        endpoint.script(reply)
        result = project.run(action, "app.py::side", *more, "--apply", "--json", "--model", SMALL)
        assert result.json["status"] == "ok", result.json
        return project.read()

    return run


@pytest.mark.parametrize("ending", ["\n```", "\n\n# Try it\nprint(side("])
def test_a_body_goes_on_from_the_docstring_and_is_stopped_at_its_end(run, endpoint, ending):
    text = run("implement", HEAD, Hang(f"\n    return math.sqrt(area){ending}"))
    assert text.startswith("import math\n")
    assert text.endswith(f"{HEAD}    return math.sqrt(area)\n")
    *_, question, start = endpoint.requests[0]["messages"]
    assert start == {"role": "assistant", "content": f"```python\n{HEAD.rstrip()}"}
    assert "square" not in question["content"]


def test_a_body_that_counts_for_ever_is_stopped_and_not_shown_again(run, endpoint):
    counting = "".join(f"\n    if area == {n * n}:\n        return {n}" for n in range(30))
    replies = iter([Hang(counting), "\n    return area**0.5"])
    assert run("implement", HEAD, lambda _: next(replies)) == HEAD + BODY
    retry = str(endpoint.requests[1]["messages"])
    assert "cut off" in retry
    assert "area == 4" not in retry


def test_a_helper_may_follow_the_body(run):
    reply = "\n    return root(area)\n\n\ndef root(x):\n    return x**0.5"
    assert "def root" in run("implement", HEAD, reply)


def test_type_hints_stop_after_the_signature(run):
    reply = Hang("```python\ndef side(\n    area: float,\n) -> float:\n    r")
    text = run("annotate", HEAD + BODY, reply, server="other")
    assert text == HEAD.replace("(area)", "(\n    area: float,\n) -> float") + BODY


def test_a_hint_that_was_not_imported_is(run):
    text = run("annotate", HEAD + BODY, Hang("```python\ndef side(area: Any):\n    r"))
    assert text.startswith("from typing import Any\n")


def test_a_docstring_stops_where_it_closes(run):
    text = run("document", f"def side(area):\n{BODY}", Hang('Its side."""'))
    assert text == f'def side(area):\n    """Its side."""\n{BODY}'


@pytest.mark.parametrize(("more", "server"), [(["use a power"], "llamacpp"), ([], "other")])
def test_no_answer_is_begun_with_an_instruction_or_at_another_server(run, endpoint, more, server):
    assert (
        run("implement", HEAD, f"```python\n{HEAD}{BODY}```", *more, server=server) == HEAD + BODY
    )
    assert "square" in endpoint.requests[0]["messages"][-1]["content"]
    assert endpoint.requests[0]["messages"][-1]["role"] == "user"


@pytest.mark.parametrize(
    ("above", "body", "is_added"),
    [
        ("", "return sqrt(area)", True),
        ("from cmath import sqrt\n\n\n", "return sqrt(area).real", False),
        ("", "from math import sqrt\n\n    return sqrt(area)", False),
        ("", "def sqrt(x):\n        return x**0.5\n\n    return sqrt(area)", False),
        ("", "return next(sqrt(area, 0.5) for sqrt in [pow])", False),
    ],
)
def test_a_standard_function_is_imported_if_nothing_else_has_its_name(run, above, body, is_added):
    text = run("implement", above + HEAD, f"\n    {body}")
    assert text.startswith("from math import sqrt\n") == is_added


@pytest.mark.parametrize("line_end", ["", "\n"])
def test_a_begun_answer_ends_as_the_models_tokens_do(line_end):
    stub = 'def last(items):\n    """The last item."""'
    prefill = Prefill("body", outline(f"{stub}\n    ...\n"), True, frozenset(), line_end=line_end)
    assert prefill.start == f"```python\n{stub}{line_end}"
