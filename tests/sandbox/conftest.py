"""Fixtures for the sandbox: each backend, and a small project."""

import pytest

from tests.support.sandboxes import backend, no_backend, write_files

__all__ = ["backend", "no_backend"]


@pytest.fixture
def root(tmp_path):
    return write_files(tmp_path / "shop", {"pyproject.toml": "", "app.py": "AGE = 'old'\n"})
