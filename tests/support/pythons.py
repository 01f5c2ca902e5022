"""Finding an interpreter of the newest Python whose syntax Tech Lead knows."""

import os
import shutil

import pytest

from techlead.syntax.newer import NEWEST_MINOR_VERSION

_NAME = f"python3.{NEWEST_MINOR_VERSION}"
NEWEST_PYTHON = os.environ.get("NEWEST_PYTHON") or shutil.which(_NAME) or ""
needs_newest_python = pytest.mark.skipif(
    not NEWEST_PYTHON, reason=f"{_NAME} is not on PATH, and NEWEST_PYTHON does not name it"
)
