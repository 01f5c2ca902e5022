"""Following a dotted name through the installed libraries, by asking ty. Nothing is imported."""

import asyncio
import os
import sys
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar
from weakref import WeakKeyDictionary

from techlead.analyzers.ty.server import Location, Setup, TyServer
from techlead.core import folders
from techlead.core.errors import InputError
from techlead.sandbox.readable import real
from techlead.tools.context import ToolContext
from techlead.tools.docstrings import Docs, docs_at, module_docs
from techlead.tools.environment import library_folders
from techlead.workspace.interpreter import Interpreter, find_interpreter
from techlead.workspace.secret_files import is_secret_file
from techlead.workspace.snapshot import read_from_disk

T = TypeVar("T")
_ABSENT = ("import-not-found", "missing-attribute", "missing-module-member")
_MOST_CALLS = 2
_names: WeakKeyDictionary[TyServer, dict[str, tuple[str, ...]]] = WeakKeyDictionary()
"""What each module offers. Listing that is slow, and every question asks for the same ones."""


@dataclass(frozen=True)
class Entry:
    """The longest start of a dotted name that exists."""

    name: str
    docs: Docs
    members: tuple[str, ...]
    missing: str | None = None
    """The part after it, if there is one."""
    is_certain: bool = True
    """False if the missing part may still be defined when the library runs."""


class Libraries:
    def __init__(
        self, server: TyServer, probe: Path, interpreter: Interpreter, allowed: Sequence[Path]
    ) -> None:
        self._server, self._probe, self._allowed = server, probe, allowed
        self.interpreter = interpreter

    async def look_up(self, dotted: str) -> Entry | None:
        parts = dotted.split(".")
        depth = 0
        while depth < len(parts) and await self._exists(".".join(parts[: depth + 1])):
            depth += 1
        if not depth:
            return None
        module = expression = ".".join(parts[:depth])
        places, missing, is_certain = await self._places(module, expression), None, True
        for part in parts[depth:]:
            # What `__init__` sets belongs to an instance, and not to its class.
            ways = [f"{expression}.{part}", f"cast({expression}, None).{part}"]
            ways = ways[:1] if expression == module else ways
            way = next(iter([way for way in ways if await self._exists(module, way)]), None)
            found = await self._places(module, way) if way else []
            if not way or not found:
                missing, is_certain = part, not way
                break
            expression, places, depth = way, found, depth + 1
        if not places:
            return None
        name = ".".join(parts[:depth])
        docs = await asyncio.to_thread(_read, parts[depth - 1], places, expression == module)
        if docs.is_variable:
            # Stubs declare some compiled functions, such as `numpy.zeros`, as callable objects.
            await self._lay(module, f"{expression}()")
            calls = await self._server.signatures(self._probe, (1, len(expression.encode()) + 1))
            forms = tuple(f"{parts[depth - 1]}{call}" for call in calls[:_MOST_CALLS])
            docs = replace(docs, signatures=docs.signatures + forms, has_members=not calls)
        members = await self._members(module, expression) if missing or docs.has_members else ()
        return Entry(name, docs, members, missing, is_certain)

    async def names_in(self, module: str) -> tuple[str, ...]:
        known = _names.setdefault(self._server, {})
        if module not in known:
            is_a_library = await self._places(module, module)
            known[module] = await self._members(module, module) if is_a_library else ()
        return known[module]

    async def _lay(self, module: str, line: str) -> None:
        await self._server.lay({self._probe: f"from typing import cast; import {module}\n{line}\n"})

    async def _exists(self, module: str, expression: str = "") -> bool:
        await self._lay(module, expression)
        return not any(
            diagnostic.code in _ABSENT for diagnostic in await self._server.diagnose(self._probe)
        )

    async def _places(self, module: str, expression: str) -> list[Location]:
        await self._lay(module, expression)
        found = await self._server.definitions(self._probe, (1, len(expression.encode())))
        return [place for place in found if self._is_a_library(real(place.path))]

    async def _members(self, module: str, expression: str) -> tuple[str, ...]:
        await self._lay(module, f"{expression}.")
        names = await self._server.completions(self._probe, (1, len(expression.encode()) + 1))
        return tuple(name for name in names if name.isidentifier() and not name.startswith("_"))

    def _is_a_library(self, path: Path) -> bool:
        is_tys_own = path.suffix == ".pyi" and f"vendored{os.sep}typeshed" in str(path)
        is_allowed = is_tys_own or any(path.is_relative_to(folder) for folder in self._allowed)
        return is_allowed and not is_secret_file(path)


async def with_libraries(context: ToolContext, work: Callable[[Libraries], Awaitable[T]]) -> T:
    """Run `work` with the installed libraries.

    Raises TyError. This ty has an empty project, so it starts at once even if the user's is large.
    """
    root = context.project.root
    interpreter = find_interpreter(root, context.settings.python)
    allowed = library_folders(interpreter, root)
    nowhere = folders.cache_folder() / "no-project"

    async def begin(server: TyServer) -> T:
        await server.begin(Setup(interpreter.path, (nowhere,)), {})
        return await work(Libraries(server, nowhere / "techlead-probe.py", interpreter, allowed))

    return await context.services.ty.use(nowhere, interpreter.path, begin)


def _read(name: str, places: Sequence[Location], is_module: bool) -> Docs:
    # ty answers for every platform at once.
    foreign = "posixpath" if sys.platform == "win32" else "ntpath"
    path = next((place for place in reversed(places) if place.path.stem != foreign), places[0]).path
    try:
        source = read_from_disk(path).text
    except InputError:
        return Docs(has_members=True)
    if is_module:
        return module_docs(source)
    return docs_at(source, name, [place.line for place in places if place.path == path])
