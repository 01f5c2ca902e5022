"""Work that most tests would repeat and none would notice. The mark `unabridged` keeps it all."""

from collections.abc import Callable
from functools import cache
from typing import Any

from lsprotocol.converters import get_converter

from techlead.analyzers.ty import client
from techlead.cli import arguments
from techlead.guard.checks.tests import comparing
from techlead.sandbox import Stage, saved_runs
from techlead.workspace.interpreter import Interpreter

_PLAIN_PYTEST = {
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    "PYTEST_ADDOPTS": "-p no:junitxml -p no:pastebin -p no:setuponly -p no:setupplan",
}
_one_parser = cache(arguments.build_parser)
_one_converter = cache(get_converter)


def economize(patch: Callable[[object, str, object], None]) -> None:
    """A project with an environment of its own keeps its plugins, and its packages are watched."""
    make_variables, is_touched = Stage._environment, saved_runs._is_touched

    def without_plugins(stage: Stage, *given: Any) -> dict[str, str]:
        """Loading this suite's plugins would be most of each run of the pytest that it lends."""
        more = _PLAIN_PYTEST if stage._sandbox.interpreter.is_own else {}
        return make_variables(stage, *given) | more

    def is_another_touched(interpreter: Interpreter, since: float) -> bool:
        """No test installs anything among this suite's own packages, which are slow to walk."""
        return not interpreter.is_own and is_touched(interpreter, since)

    patch(Stage, "_environment", without_plugins)
    patch(saved_runs, "_is_touched", is_another_touched)
    patch(arguments, "build_parser", _one_parser)
    patch(client, "get_converter", _one_converter)
    # A second confirmation only matters for a flaky test. The first also words the failure.
    patch(comparing, "_REPEATS", 1)
