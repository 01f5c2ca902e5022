"""Set-up for every test: a scratch home, and seeded property tests."""

import os

import pytest
from hypothesis import HealthCheck, settings

from techlead.core.user_settings import is_our_secret
from techlead.workspace.interpreter import search
from tests.support.economies import economize
from tests.support.model_processes import end_models

# Property tests draw the same examples on every run, so that a failure can be repeated.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")

pytest_plugins = ["tests.support.cli", "tests.support.endpoint"]


@pytest.fixture(autouse=True)
def scratch_home(tmp_path_factory, monkeypatch):
    """Keep every test away from the settings, keys and caches of whoever runs it."""
    for name in list(os.environ):
        if name.startswith(("TECHLEAD_", "OPENAI_", "AZURE_OPENAI_", "SERPAPI_")) or is_our_secret(
            name
        ):
            monkeypatch.delenv(name)
    for name in [name for name in os.environ if name.startswith(("PRE_COMMIT", "GITHUB_"))]:
        monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("TECHLEAD_HOME", str(home))
    # Or the first search would download the local embedding model.
    monkeypatch.setenv("TECHLEAD_EMBEDDING_MODEL", "off")
    yield home
    if (home / "state" / "running").exists():
        end_models(home)


@pytest.fixture(autouse=True)
def no_other_pythons(monkeypatch):
    """Keep every test away from the environments and Pythons of whoever runs it."""
    for name in list(os.environ):
        if name.startswith(("VIRTUAL_ENV", "CONDA_", "MAMBA_", "PIPENV_", "UV_PROJECT_ENV")):
            monkeypatch.delenv(name)
    monkeypatch.setattr(search, "installed_pythons", list)


@pytest.fixture(autouse=True)
def economies(request, monkeypatch):
    if not request.node.get_closest_marker("unabridged"):
        economize(monkeypatch.setattr)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since many tests wait for a time limit or a process."""
    return (os.cpu_count() or 1) + 1
