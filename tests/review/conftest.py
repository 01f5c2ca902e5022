"""Fixtures for reviews: a sample project that breaks a rule, and an engine."""

import pytest

from techlead.core.user_settings import load_user_settings
from techlead.engine import Engine
from tests.support.reviews import MONEY, SHOP, objects_to


@pytest.fixture
def shop(project, endpoint):
    """A project with one rule, which app.py breaks once, and a judge that sees it."""
    project.settings(MONEY, judge="block")
    project.write("app.py", SHOP)
    endpoint.script_structured(objects_to("float(price)"))
    return project


@pytest.fixture
async def engine(shop):
    running = Engine(load_user_settings())
    yield running
    await running.close()
