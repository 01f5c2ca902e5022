"""The driver's handle on one version of the code, which runs in a worker process."""

from __future__ import annotations

import itertools
import json
from pathlib import Path
from typing import Any, Iterator, NamedTuple, Sequence

from .budget import charge, charge_for_input
from .execute import wall_limit
from .process import Process
from .values import Node, from_json
from .worker import BATCH_SECONDS

_LOADING = 15
_SETS = ("arcs", "marks", "members")
_numbers = itertools.count()


class Run(NamedTuple):
    """What one input did."""

    effects: list[dict[str, Any]]
    """One for each step that was reached."""
    arcs: frozenset[int] = frozenset()
    steps: int = 0
    size: int = 0
    """The parts of all the values in `effects`."""
    marks: frozenset[int] = frozenset()
    given: tuple[str, ...] = ()
    """What the surroundings did, in words."""
    members: frozenset[str] = frozenset()
    was_asked: bool = False
    """Whether the case's seed had a say."""
    trails: Sequence[tuple[list[int], list[int]]] = ()
    """For each step, its marks, and the lines at which the edited functions ended, last first."""
    calls: int = 0
    """Of Python functions anywhere."""

    @property
    def exits(self) -> frozenset[int]:
        """Those of its last step."""
        return frozenset(self.trails[-1][1] if self.trails else ())

    @property
    def path(self) -> frozenset[int]:
        """The way that it took: from line to line, and through conditions."""
        return self.arcs.union(-mark for mark in self.marks)

    @property
    def work(self) -> int:
        """What the run cost, in lines of code, and the same on every machine."""
        return self.steps + 10 * self.size

    @property
    def how(self) -> str:
        return str(self.effects[-1]["how"])

    @property
    def counts(self) -> bool:
        """Whether the code took the input: it gave a result, or an error that is its behavior."""
        return self.how in ("returned", "yielded", "raised")

    @property
    def has_crashed(self) -> bool:
        """Whether it ended in a way that the code's author did not write, or did not end."""
        effect = self.effects[-1]
        is_accident = "meant" in effect and not (effect["meant"] or effect["injected"])
        return is_accident or self.how in ("slow", "died")

    @property
    def stalled(self) -> bool:
        """Whether the run cost real time or a process, and so should not be had too often."""
        return self.how in ("slow", "died") and self.effects[-1]["detail"] != "steps"

    @property
    def lines(self) -> set[int]:
        return {arc & 0xFFFFF for arc in self.arcs}


def other_text(orders: dict[str, Any], index: int) -> str | None:
    """The text of the file that a version is compared with, if there are just the two."""
    return orders["versions"][1 - index][orders["file"]] if orders["job"] == "compare" else None


class Version:
    def __init__(self, orders: dict[str, Any], index: int, hash_seed: int = 0) -> None:
        """`index` is its place among the orders' `versions`."""
        self._orders, self._index, self._hash_seed = orders, index, hash_seed
        self._loaded: dict[str, Any] | None = None
        self._start()

    def twin(self, hash_seed: int = 0) -> Version:
        """The same code in a process that has run nothing yet."""
        return type(self)(self._orders, self._index, hash_seed)

    def with_text(self, text: str) -> Version:
        """This version, but with `text` in the file that is compared."""
        versions = list(self._orders["versions"])
        versions[self._index] = {**versions[self._index], self._orders["file"]: text}
        return type(self)({**self._orders, "versions": versions}, self._index)

    def loaded(self) -> dict[str, Any]:
        """The outcome of importing the code: empty, or with its `failure`."""
        if self._loaded is None:
            answer = self._read(_LOADING)
            ending = "it does not finish" if self._process.overdue else "it ends the process"
            self._loaded = {"failure": ending} if answer is None else answer
        return self._loaded

    def ways(self, name: str) -> list[Node]:
        return [from_json(way) for way in self._ask(5, "describe", name) or ()]

    def shapes(self, hints: list[str]) -> list[Node]:
        """The shapes of the classes that the module knows by these names."""
        return [from_json(shape) for shape in (hints and self._ask(5, "shapes", hints)) or ()]

    def patterns(self) -> list[Any]:
        """The compiled regular expressions that the changed code names, each with its flags."""
        return list(self._ask(5, "patterns") or ())

    def declared(self) -> dict[str, Any] | None:
        answer: dict[str, Any] | None = self._ask(10, "declared")
        return answer

    def passes(self, test: str, name: str) -> bool:
        return bool(self._ask(5, "test", test, name))

    def run(self, case: Node, steps: int, seconds: float, variant: int = 0) -> Run:
        return next(self.run_each([(case, steps, variant)], seconds))

    def run_each(self, jobs: Sequence[tuple[Node, int, int]], seconds: float) -> Iterator[Run]:
        """Run each input with its limit of steps and its variant. Asking for many is cheaper."""
        done, size = 0, len(jobs)
        while done < len(jobs):
            batch = jobs[done : done + size]
            answers = self._ask(wall_limit(seconds) + BATCH_SECONDS + 0.5, "run", batch, seconds)
            if answers is None and len(batch) > 1:
                size = 1
                continue
            if answers is None:
                answers = [{"effects": [dict(zip(("how", "detail"), self._ending()))]}]
            done += len(answers)
            for answer in answers:
                sets = {key: frozenset(answer.get(key, ())) for key in _SETS}
                run = Run(**{**answer, **sets, "given": tuple(answer.get("given", ()))})
                charge_for_input(run.steps, run.calls, run.size)
                charge(seconds * run.stalled)
                yield run

    def close(self) -> None:
        self._process.close()

    def _ending(self) -> tuple[str, Any]:
        """How the worker ended, that gave no answer."""
        return ("slow", "killed") if self._process.overdue else ("died", self._process.status)

    def _start(self) -> None:
        self._process, self._loaded = Process(self._hash_seed), None
        orders: dict[str, Any] = {
            **self._orders,
            "versions": None,
            "known": None,
            "partial_texts": None,
            "without_each_line": None,
        }
        orders["texts"] = self._orders["versions"][self._index]
        orders["other"], orders["index"] = other_text(self._orders, self._index), self._index
        orders["folder"] = str(Path(orders["scratch"], f"worker-{next(_numbers)}"))
        self._process.write(json.dumps(orders))

    def _ask(self, seconds: float, *request: Any) -> Any:
        """The worker's answer to a request.

        None if the worker ended instead. The next request then gets a new one.
        """
        if self._process.status is not None and not self.loaded():
            self._start()
        if self.loaded():
            return None
        self._process.write(json.dumps(request))
        return self._read(seconds)

    def _read(self, seconds: float) -> Any:
        try:
            return json.loads(self._process.read(seconds))
        except ValueError:
            self.close()
            return None
