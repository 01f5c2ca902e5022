"""The user's settings overrule what a model's name suggests."""

import pytest

from techlead.core.folders import config_file
from techlead.core.user_settings import ProfileSettings
from techlead.llm.catalog import Listing
from techlead.llm.profile import resolve_profile
from tests.support.cli import RIGHT_AREA, fenced
from tests.support.verdicts import SMALL_MODEL


def longest_reply(project, endpoint):
    endpoint.script(fenced(RIGHT_AREA))
    assert project.run("fix", "app.py::area").code == 0
    request = endpoint.requests[-1]
    return request.get("max_tokens") or request["max_completion_tokens"]


@pytest.mark.parametrize(
    ("name", "size", "has_less_room"), [(SMALL_MODEL, "large", False), ("scripted", "small", True)]
)
def test_the_size_overrules_the_name(project, endpoint, monkeypatch, name, size, has_less_room):
    monkeypatch.setenv("TECHLEAD_MODEL", name)
    by_name = longest_reply(project, endpoint)
    config_file().parent.mkdir(parents=True, exist_ok=True)
    config_file().write_text(f'profile.size = "{size}"\n')

    as_set = longest_reply(project, endpoint)

    assert as_set < by_name if has_less_room else as_set > by_name


def test_the_judge_setting_overrules_the_profile(project, endpoint):
    endpoint.script("Ready.")
    endpoint.script_structured({"word": "ready"})
    config_file().parent.mkdir(parents=True, exist_ok=True)
    config_file().write_text('profile.judge = "warn"\n')

    assert "verdicts only warn" in project.run("doctor", "--json").check("judge")["detail"]


@pytest.mark.parametrize(("name", "continues"), [("smollm2-1.7b", True), ("smollm3-3b", False)])
def test_no_answer_is_begun_for_a_model_that_thinks_at_an_endpoint(name, continues):
    listing = Listing(name, 8192, server="llama.cpp")
    assert resolve_profile(listing, ProfileSettings()).continues == continues
