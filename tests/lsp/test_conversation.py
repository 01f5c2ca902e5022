"""Where a snippet goes, and which conversation remembers it, over real stdio."""

import pytest

from tests.lsp.area import FIXED, NEW_AREA, RETURN_LINE, SOURCE, accept, fenced
from tests.lsp.test_ask import answers
from tests.support.endpoint import ToolCalls
from tests.support.lsp_client import span

OTHER = "def half(n):\n    return n / 2\n"


@pytest.fixture(autouse=True)
def only_quick_checks(app):
    checks = "".join(f'{name} = "off"\n' for name in ("types", "tests", "behavior", "judge"))
    (app.parent / "techlead.toml").write_text(f"[checks]\n{checks}")


def ask(client, endpoint, uri, reply, **more):
    endpoint.script(reply)
    client.command("ask", uri=uri, question="Is area right?", free=True, **more)
    return answers(client)[-1]


def conversation(client, uri, **choice):
    client.command("conversations", uri=uri, **choice)
    return client.take("techlead/conversations")["params"]


def test_an_answer_names_its_snippets_targets_and_they_are_found_after_typing(rich, app, endpoint):
    uri, line = rich.open(app), "return width * height"
    blocks = "\n\n".join(map(fenced, (NEW_AREA, f"{line}\n", "print(area(2, 3))\n")))
    snippets = ask(rich, endpoint, uri, f"No, see app.py:4.\n\n{blocks}")["snippets"]
    target = {"uri": uri, "path": "app.py", "symbol": "area"}
    assert [snippet["target"] for snippet in snippets] == [
        target | {"line": 4, "whole": True},
        target | {"line": RETURN_LINE + 1, "whole": False},
        None,
    ]
    assert snippets[1]["pieces"] == [["keyword", "return"], ["", " width * height\n"]]
    assert conversation(rich, uri)["turns"][0]["snippets"] == snippets

    typed = f"\n\n\n{OTHER}\n\n"
    rich.type(uri, typed + SOURCE)
    old_place = {"uri": uri, "range": span(RETURN_LINE, 0), "code": line, "symbol": "area"}
    rich.command("applySnippet", **old_place)
    assert rich.proposal()["files"][0]["after"] == typed + FIXED

    rich.type(uri, OTHER)
    rich.command("applySnippet", **old_place)
    assert "no longer in `area`" in rich.proposal()["reason"]


def test_of_two_cited_functions_a_statement_is_for_the_one_that_it_follows(rich, app, endpoint):
    by_likeness = "See app.py:4 and app.py:8.\n\n" + fenced("return n + n\n")
    by_place = "And at app.py:9:\n\n" + fenced("return width\n")
    snippets = ask(rich, endpoint, rich.open(app), f"{by_likeness}\n\n{by_place}")["snippets"]
    assert [snippet["target"]["symbol"] for snippet in snippets] == ["double", "double"]


def test_a_snippet_with_no_target_is_never_a_duplicate_or_dead_code(rich, app):
    app.with_name("other.py").write_text(OTHER)
    uri = rich.open(app.with_name("other.py"))

    def apply(code):
        rich.command("applySnippet", uri=uri, range=span(1, 4), code=code)
        proposal = rich.proposal()
        return {file["name"]: file["after"] for file in proposal["files"]} or proposal["reason"]

    assert apply(NEW_AREA) == {"app.py": FIXED}
    assert apply("return n // 2") == {"other.py": OTHER.replace("/", "//")}
    assert apply("assert n") == {"other.py": OTHER.replace(":\n", ":\n    assert n\n")}
    assert "rewrites code in app.py and other.py" in apply(f"{NEW_AREA}\n\n{OTHER}")


def test_a_change_is_remembered_where_the_user_is(rich, app, endpoint):
    uri = rich.open(app)
    first = ask(rich, endpoint, uri, "One.")["conversation"]
    ask(rich, endpoint, uri, "Two.", new=True)

    def fix_and_read():
        rich.type(uri, SOURCE)
        endpoint.script(fenced(NEW_AREA))
        run = rich.command("edit", uri=uri, range=span(RETURN_LINE, 4), action="fix")
        rich.proposal()
        accept(rich, run)
        return [turn["question"] for turn in conversation(rich, uri)["turns"]]

    conversation(rich, uri, new=True)
    assert fix_and_read() == ["Fix (area)"]
    conversation(rich, uri, conversation=first)
    assert fix_and_read() == ["Is area right?", "Fix (area)"]

    assert [turn["undone"] for turn in conversation(rich, uri)["turns"]] == [False, False]
    rich.type(uri, SOURCE)
    assert [turn["undone"] for turn in conversation(rich, uri)["turns"]] == [False, True]
    ask(rich, endpoint, uri, "No.")
    assert "This change was undone" in str(endpoint.requests[-1])


def test_a_change_stays_with_the_conversation_that_asked_for_it(rich, app, endpoint):
    mend = ("replace_text", {"path": "app.py", "old": "width + height", "new": "width * height"})
    endpoint.script_tools(ToolCalls(mend), "It multiplies now.")
    run = rich.command("ask", uri=(uri := rich.open(app)), question="Make area multiply.")
    asked_in = answers(rich)[-1]["conversation"]
    rich.proposal()
    conversation(rich, uri, new=True)

    accept(rich, run)

    assert conversation(rich, uri)["turns"] == []
    [turn] = conversation(rich, uri, conversation=asked_in)["turns"]
    assert turn["question"] == "Make area multiply."
