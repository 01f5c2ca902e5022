"""Describe the user's own tools, or call one of them."""

from __future__ import annotations

import asyncio
import importlib
import inspect
import json
import re
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

GROUP = "techlead.tools"


def load(source: str) -> dict[str, Any]:
    """The functions of a file in the project's root, or the one that an entry point names."""
    kind, _, name = source.partition(":")
    if kind == "file":
        sys.path.insert(0, str(Path.cwd()))
        module = importlib.import_module(Path(name).stem)
        return {
            key: value
            for key, value in vars(module).items()
            if inspect.isfunction(value) and value.__module__ == module.__name__ and key[0] != "_"
        }
    for distribution in metadata.distributions():
        for entry in distribution.entry_points:
            if (entry.group, entry.name) == (GROUP, name):
                return {name: entry.load()}
    raise LookupError(f"the interpreter has no `{name}` in {GROUP}")


def describe(name: str, function: Any) -> dict[str, Any]:
    parameters = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            return {"name": name, "error": f"`{parameter.name}` cannot be given by name"}
        # As text, since this Python may be too old to evaluate `list[str]`.
        likely = type(parameter.default) if isinstance(parameter.default, (int, float)) else str
        hint = likely if parameter.annotation is parameter.empty else parameter.annotation
        spelled = hint if isinstance(hint, str) else inspect.formatannotation(hint)
        spelled = re.sub(r"typing\.|Optional\[(.*)\]| ?\| ?None", r"\1", spelled).lower()
        parameters.append(
            {
                "name": parameter.name,
                "type": spelled,
                "required": parameter.default is parameter.empty,
            }
        )
    description = (inspect.getdoc(function) or "").partition("\n\n")[0]
    return {"name": name, "description": description, "parameters": parameters}


def handle(request: dict[str, Any]) -> dict[str, Any]:
    functions = load(request["source"])
    if "call" not in request:
        return {"tools": [describe(name, function) for name, function in functions.items()]}
    result = functions[request["call"]](**request["arguments"])
    if inspect.iscoroutine(result):
        result = asyncio.run(result)
    if result is None or isinstance(result, str):
        return {"text": result or ""}
    return {"text": json.dumps(result, default=str, ensure_ascii=False, indent=1)}


def main() -> None:
    folder = Path(__file__).parent
    request = json.loads((folder / sys.argv[1]).read_text(encoding="utf-8"))
    try:
        report = handle(request)
    except (Exception, SystemExit) as error:
        report = {"error": f"{type(error).__name__}: {error}"}
    (folder / sys.argv[2]).write_text(json.dumps(report), encoding="utf-8")


if __name__ == "__main__":
    main()
