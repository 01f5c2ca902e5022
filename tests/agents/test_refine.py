"""Ideas, critique and resolution. The model is scripted; the checks really run."""

import threading

import pytest

from techlead.agents.refine.candidates import Candidate
from techlead.agents.refine.ranking import Groups
from techlead.guard.checks.behavior.agreement import Agreement
from tests.support.cli import fenced
from tests.support.endpoint import HttpFault, Scripted

DOCSTRING = '    """The larger.\n\n    >>> larger(1, 2)\n    2\n    """\n'
HEAD = "def larger(a: int, b: int) -> int:\n"
MAX, INDEXED, SORTED = "max(a, b)", "(a, b)[a < b]", "sorted([a, b])[1]"
SECOND, WRONG = "b", "min(a, b)"
"""The first passes the example and is wrong all the same."""


def code(expression):
    return f"{HEAD}{DOCSTRING}    return {expression}\n"


def critic(best, flaw=None):
    """Names the idea that holds `best`, since labels go by the order of arrival."""

    def reply(body):
        ideas = body["messages"][-1]["content"].split("\nIdea ")[1:]
        label = next((idea[0] for idea in ideas if f"return {best}\n" in idea), "original")
        flaws = [{"quote": f"return {best}", "problem": flaw}] if flaw else []
        return {f"idea_{idea[0]}": flaws if idea[0] == label else [] for idea in ideas} | {
            "best": label
        }

    return reply


@pytest.fixture
def refine(project, endpoint):
    project.settings('checks.types = "off"')
    project.write("app.py", f"{HEAD}{DOCSTRING}    raise NotImplementedError\n")

    def run(answers, critique, *words):
        endpoint.script(*(fenced(code(a)) if isinstance(a, str) else a for a in answers))
        endpoint.script_structured(critique)
        result = project.run("refine", "app.py::larger", *words, "--apply", "--json")
        assert "Traceback" not in result.err
        return result.json

    return run


def ideas_of(result):
    return {i["code"].split("return ")[-1].strip(): i for i in result["refinement"]["ideas"]}


def test_the_three_stages(refine, project, endpoint):
    result = refine([MAX, INDEXED, WRONG, SORTED], critic(INDEXED, "Hard to read."))
    assert project.read() == code(SORTED)
    temperatures = [request["temperature"] for request in endpoint.requests]
    assert (sorted(temperatures[:3]), temperatures[3:]) == ([0, 0.7, 0.7], [0.2, 0])
    assert not any("n" in request for request in endpoint.requests)
    critique, resolution = (str(request["messages"]) for request in endpoint.requests[3:])
    assert "gave 1, and should give 2" in critique
    assert INDEXED in resolution
    assert "Hard to read." in resolution
    assert result["refinement"]["winner"] == "resolution"
    assert result["refinement"]["expected_calls"] == result["usage"]["calls"] == 5
    assert ideas_of(result)[INDEXED]["flaws"] == ["Hard to read."]
    assert [finding["rule"] for finding in result["findings"]] == ["critique"]


@pytest.mark.behavior("off")
def test_the_ideas_are_drawn_at_once(refine, endpoint):
    all_three = threading.Barrier(3)

    def together(body):
        all_three.wait(30)
        return fenced(code(MAX))

    result = refine([together, together, together, MAX], critic(MAX))
    assert [idea["votes"] for idea in result["refinement"]["ideas"]] == [3]


@pytest.mark.behavior("off")
def test_each_stage_has_its_own_model_and_temperature(refine, endpoint, scratch_home):
    (scratch_home / "config").mkdir()
    (scratch_home / "config" / "config.toml").write_text(
        'ideas = 2\n[roles]\nideator.model = "i"\ncritic.model = "c"\n'
        'resolver = {model = "r", temperature = 0.1}\n'
    )
    refine([MAX], critic(MAX))
    asked = sorted((request["model"], request["temperature"]) for request in endpoint.requests)
    assert asked == [("c", 0.2), ("i", 0), ("i", 0.7), ("r", 0.1)]


@pytest.mark.behavior("off")
def test_the_same_tree_is_one_idea_with_its_votes(refine):
    result = refine([MAX, "max( a,b )  # same", INDEXED, MAX], critic(MAX))
    assert sorted(idea["votes"] for idea in result["refinement"]["ideas"]) == [1, 2]


@pytest.mark.parametrize(
    ("resolution", "said"), [(WRONG, "did not pass"), (SECOND, "more attempts agree")]
)
def test_a_worse_resolution_displaces_nothing(refine, project, resolution, said):
    result = refine([MAX, MAX, INDEXED, resolution], critic(MAX))
    assert project.read() == code(MAX)
    assert said in result["refinement"]["why"]


def test_the_largest_agreeing_group_beats_the_critic(refine, project):
    result = refine([SECOND, MAX, INDEXED, WRONG], critic(SECOND))
    assert project.read() in (code(MAX), code(INDEXED))
    ideas = ideas_of(result)
    assert result["refinement"]["split"].startswith("larger(")
    assert ideas[SECOND]["on_split"] != ideas[MAX]["on_split"] == ideas[INDEXED]["on_split"]
    assert "although the critic preferred" in result["refinement"]["why"]
    majority, minority = result["refinement"]["sides"]
    assert (majority["votes"], majority["best"]) == (2, result["refinement"]["winner"])
    assert minority["result"] == ideas[SECOND]["on_split"]
    assert minority["ideas"] == [ideas[SECOND]["label"]]
    assert result["refinement"]["dissent"] == ""


def test_the_resolution_has_no_vote_to_lift_a_minority_with():
    usual, odd = Candidate("1", "idea", None, votes=2), Candidate("2", "idea", None)
    resolution = Candidate("resolution", "resolution", None)
    groups = Groups.of([usual, odd, resolution], Agreement(((1, 2), (0,)), 300, None))
    assert groups.sizes[resolution] < groups.sizes[usual]


@pytest.mark.parametrize("best", [MAX, INDEXED])
def test_among_equals_the_critic_decides(refine, project, best):
    refine([MAX, INDEXED, SORTED, WRONG], critic(best))
    assert project.read() == code(best)


@pytest.mark.behavior("off")
def test_with_no_critique_the_smallest_wins(refine, project):
    refine([SORTED, MAX], "They all look fine.", "--ideas=2")
    assert project.read() == code(MAX)


@pytest.mark.behavior("off")
def test_if_all_fail_the_closest_is_repaired_and_more_are_drawn(refine, project, endpoint):
    def mend_when_told(body):
        return fenced(code(MAX if "should give 2" in str(body) else WRONG))

    result = refine([WRONG, "undefined", "undefined", mend_when_told], critic(MAX))
    assert (project.read(), ideas_of(result)[MAX]["origin"]) == (code(MAX), "repair")
    assert sorted(len(request["messages"]) for request in endpoint.requests[3:5]) == [2, 4]


def test_if_none_passes_nothing_changes(refine, project, endpoint):
    before = project.read()
    result = refine([WRONG], critic(WRONG))
    assert (result["status"], project.read(), len(endpoint.requests)) == ("refused", before, 7)
    assert result["reason"].startswith("No idea passed.")
    assert [request["temperature"] for request in endpoint.requests[3:]] == [1.1] * 4


@pytest.mark.behavior("off")
def test_a_small_critic_reads_only_what_passed(refine, project, endpoint):
    refine([MAX, WRONG, MAX], critic(MAX), "--model", "coder:1.5b")
    [critique] = [str(body) for body in endpoint.requests if "response_format" in body]
    assert MAX in critique
    assert WRONG not in critique
    assert project.read() == code(MAX)


def test_the_critic_may_prefer_the_original(refine, project):
    project.write("app.py", code(MAX))
    result = refine([INDEXED], critic("nothing"))
    assert (result["status"], result["diff"], project.read()) == ("unchanged", "", code(MAX))


def test_but_not_an_original_that_fails_its_examples(refine, project):
    project.write("app.py", code(WRONG))
    refine([MAX], critic("nothing"), "return the larger")
    assert project.read() == code(MAX)


def test_without_an_instruction_behavior_must_stay(refine, project):
    project.write("app.py", code(INDEXED))
    result = refine([SECOND, MAX], critic(MAX))
    assert "behavior check failed" in ideas_of(result)[SECOND]["reason"]
    assert project.read() == code(MAX)


@pytest.mark.behavior("off")
def test_fast_stops_at_the_first_idea_that_fixes_the_tests(refine, project, endpoint):
    never = Scripted("", hold=threading.Event())
    result = refine([MAX, never], critic(MAX), "--fast")
    assert (project.read(), len(result["refinement"]["ideas"])) == (code(MAX), 1)
    assert not any("response_format" in request for request in endpoint.requests)


@pytest.mark.parametrize("critique", ["They all look fine.", HttpFault.saying(400, "No.")])
def test_a_failed_idea_and_a_failed_critique_do_not_sink_the_run(refine, project, critique):
    result = refine([HttpFault.saying(400, "No."), MAX], critique)
    assert (project.read(), len(result["refinement"]["notes"])) == (code(MAX), 2)


@pytest.mark.behavior("off")
def test_a_spent_budget_keeps_the_best_so_far(refine, project, endpoint, scratch_home):
    (scratch_home / "config").mkdir()
    (scratch_home / "config" / "config.toml").write_text("budget.calls = 3\n")
    result = refine([MAX], critic(MAX))
    assert (result["status"], project.read(), len(endpoint.requests)) == ("ok", code(MAX), 3)


def test_a_dead_model_is_an_error(project, endpoint):
    endpoint.script(HttpFault.saying(401, "Wrong key."))
    assert project.run("refine", "app.py").code == 3


@pytest.mark.parametrize("count", ["0", "9", "-1"])
def test_a_number_of_ideas_out_of_range(project, endpoint, count):
    result = project.run("refine", "app.py", f"--ideas={count}")
    assert result.code == 2
    assert "from 1 to 8" in result.err
    assert endpoint.received == []


def test_the_table(refine, project, endpoint):
    endpoint.script(fenced(code(MAX)), fenced(code(SECOND)), fenced(code(WRONG)))
    endpoint.script_structured(critic(MAX, "[red]Terse."))
    result = project.run("refine", "app.py")
    assert "Expect about 5 model calls" in result.err
    for said in ("votes", "(won)", "[red]Terse.", "tests failed", "5 calls", f"+    return {MAX}"):
        assert said in result.out
    heading, *sides, dissent, _ = result.out.splitlines()[-5:]
    assert heading.startswith("The ideas disagree on larger(")
    assert sum(side.endswith("(1 vote): this change") for side in sides) == 1
    assert dissent.endswith(": 1 of 2 votes.")
    assert "Checking #2: ruff passed" in result.err
    assert "Checking" not in result.out


@pytest.mark.behavior("off")
def test_a_sound_idea_is_not_lost_to_a_duplicate_whose_comment_elides_code(refine, project):
    elided = fenced(code(MAX).replace("    return", "    # your code here\n    return"))
    refine([Scripted(elided), MAX], critic(MAX))
    assert project.read() == code(MAX)
