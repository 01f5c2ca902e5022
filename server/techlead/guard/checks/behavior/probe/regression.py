"""A counterexample as a test of what the old code did. It needs no test framework."""

from __future__ import annotations

import re
from typing import Any, Sequence

from .compare import Difference, is_literal, locate
from .snapshot import ITEMS
from .values import MADE_UP, Node, from_json, imports_of, kind_of, put, render, walk
from .version import Run
from .wording import argument_name, statements


def is_portable(case: Node, runs: Sequence[Run]) -> bool:
    """Whether a test can give the input, and its surroundings, without the probe."""
    is_made_up = any(
        kind_of(part) in MADE_UP or kind_of(part) == "variation" for part in walk(case)
    )
    return not (is_made_up or case.items[-1].kind == "raw" or any(run.given for run in runs))


def write_crash_test(name: str, case: Node, run: Run) -> tuple[str, str]:
    """A test that only makes the calls, and its name."""
    writer = _Writer(case)
    body = list(map(writer.expression, statements(case), run.effects))
    return _as_function(writer, name, "does_not_crash", body)


def write_test(
    name: str, module: str, case: Node, old: Run, difference: Difference, shape: Node | None
) -> tuple[str, str]:
    """The test's source, and its name. Whether it works is for the caller to find out."""
    writer = _Writer(case)
    aspect, last = difference.aspect, len(case.items) - 1
    watched = {"receiver": case.name, "variable": f"{module}.{difference.which}"}.get(aspect, "")
    setup = []
    if aspect == "argument":
        step = case.items[last]
        watched = argument_name(step, shape, difference.which)
        if watched in (case.name, render(step).partition("(")[0]):
            watched = "argument"
        given = step.items[difference.which]
        is_named = kind_of(given) == "keyword"
        setup = [f"{watched} = {render(given.items[0] if is_named else given)}"]
        place = (last, difference.which, 0) if is_named else (last, difference.which)
        case = put(case, place, Node("raw", watched))
    elif aspect == "variable":
        writer.imports.add(f"import {module}")
    *before, final = map(writer.expression, statements(case), old.effects)
    body = [line for pair in zip(before, old.effects) for line in writer.step(*pair)] + setup
    effect = old.effects[last]
    if aspect == "outcome" and "error" not in effect:
        if case.name and not last:
            body.append(final)
        else:
            values = (from_json(node.get("value")) for node in (effect, difference.new))
            body.append(writer.assertion(final, *values))
    elif aspect in ("printed", "complained"):
        writer.imports |= {"import contextlib", "import io"}
        stream = "stdout" if aspect == "printed" else "stderr"
        body.append(f"with contextlib.redirect_{stream}(io.StringIO()) as output:")
        body += [f"    {line}" for line in writer.step(final, effect)]
        body.append(f"assert output.getvalue() == {difference.old!r}")
    else:
        body += writer.step(final, effect)
        if watched:
            body.append(writer.assertion(watched, difference.old, difference.new))
    return _as_function(writer, name, "keeps_its_behavior", body)


def _as_function(writer: _Writer, name: str, claim: str, body: list[str]) -> tuple[str, str]:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[._]+", "_", name).strip("_").lower()
    title = f"test_{words}_{claim}"
    header = sorted(writer.imports, key=lambda line: (line.startswith("from"), line))
    lines = [*header, "", "", f"def {title}():", *(f"    {line}" for line in body)]
    return "\n".join(lines) + "\n", title


class _Writer:
    def __init__(self, case: Node) -> None:
        self.imports = set(imports_of(case))

    def expression(self, source: str, effect: dict[str, Any]) -> str:
        """`source`, made to do the work that it puts off."""
        if effect.get("via") == "await":
            self.imports.add("import asyncio")
            source = f"asyncio.run({source})"
        if effect["how"] == "yielded" and len(effect["value"][2]) == ITEMS:
            self.imports.add("import itertools")
            return f"list(itertools.islice({source}, {ITEMS}))"
        return f"list({source})" if effect["how"] == "yielded" or effect.get("lazily") else source

    def step(self, source: str, effect: dict[str, Any]) -> list[str]:
        if "error" not in effect:
            return [source]
        error = Node("name", effect["error"])
        self.imports |= {"import unittest", *imports_of(error)}
        return [f"with unittest.TestCase().assertRaises({render(error)}):", f"    {source}"]

    def assertion(self, source: str, old: Any, new: Any) -> str:
        way, old, _ = locate(old, new, 2000)
        source += way
        if old is None or isinstance(old, bool):
            return f"assert {source} is {old}"
        if is_literal(old):
            self.imports.update(imports_of(old))
            return f"assert {source} == {render(old)}"
        if kind_of(old) == "object":
            return f"assert type({source}).__name__ == {old.name!r}"
        return f"assert repr({source}) == {'nan' if old != old else render(old)!r}"
