"""Makes each Python process of a configured test command join the watch."""

import contextlib
import importlib
import os
import sys

_here = os.path.realpath(os.path.dirname(__file__))  # noqa: PTH120
sys.path[:] = [folder for folder in sys.path if os.path.realpath(folder) != _here]
# This file hides any other of its name, such as the sandbox's own.
_this = sys.modules.pop("sitecustomize")
with contextlib.suppress(ImportError):
    importlib.import_module("sitecustomize")
sys.modules.setdefault("sitecustomize", _this)

_frameworks = importlib.import_module("_techlead_tests.frameworks")
_frameworks.watch_unittest(_frameworks.watcher())
