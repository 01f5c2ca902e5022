from techlead.agents.refine.candidates import Candidate
from techlead.agents.refine.ranking import Groups
from techlead.guard.checks.behavior.agreement import Split, find_agreement
from tests.support.sandboxes import force_backend

STUB = "def half(n: int) -> int:\n    raise NotImplementedError\n"


def ideas(submit, *bodies):
    return [submit(STUB, STUB.replace("raise NotImplementedError", body)) for body in bodies]


async def test_the_largest_group_comes_first_with_an_input_that_splits_them(submit):
    found = await find_agreement(
        ideas(submit, "return int(n / 2)", "return n // 2", "return n >> 1")
    )
    assert found.groups == ((1, 2), (0,))
    assert found.split == Split("half(-1)", ("returns 0", "returns -1", "returns -1"))
    assert found.inputs > 50


async def test_groups_that_no_one_input_parts_get_a_further_one(submit):
    both = "def low() -> int:\n    return {}\n\n\ndef high() -> int:\n    return {}\n"
    versions = [submit(both.format(9, 9), both.format(*pair)) for pair in ((0, 1), (0, 2), (1, 2))]
    found = await find_agreement(versions, most_splits=3)
    groups = Groups.of([Candidate(label, "idea", attempt=None) for label in "123"], found)
    assert groups.split == "low()"
    assert list(groups.results.values()) == [
        "returns 0, and high() returns 1",
        "returns 0, and high() returns 2",
        "returns 1",
    ]


async def test_ideas_that_agree_have_no_split(submit):
    found = await find_agreement(ideas(submit, "return n // 2", "return n >> 1"))
    assert (found.groups, found.split) == (((0, 1),), None)


async def test_an_idea_that_raises_or_does_not_load_stands_alone(submit):
    found = await find_agreement(ideas(submit, "return n // 2", "return {}[n]", "return 0\n1 / 0"))
    assert found.groups == ((0,), (1,), (2,))
    assert found.split.results == ("returns 0", "raises KeyError", "cannot be imported")


async def test_there_is_no_agreement_without_a_sandbox(submit, monkeypatch):
    force_backend(monkeypatch, None)
    assert await find_agreement(ideas(submit, "return 1", "return 2")) is None
