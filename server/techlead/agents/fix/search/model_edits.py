"""Edits from lines that the model writes, in rounds over the likeliest statements."""

import ast
import asyncio
import time
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from techlead.agents.fix.search.edits import Edit, grouped, operand
from techlead.agents.fix.search.line_prompts import LinePrompt, without_comment
from techlead.agents.fix.search.lines import Site
from techlead.agents.fix.search.small_edits import variations_of
from techlead.agents.fix.search.units import Function
from techlead.context import RunContext
from techlead.core.host import Progress
from techlead.llm.messages import Message

_MOST_LINES, _LINES_A_ROUND = 48, 12
_SECONDS = 30
"""For all of the model's lines, from the end of the first, which may wait for it to load."""
_CALLS_LEFT_FOR_THE_REST = 6
_IF_ASKED, _IF_REPEATED, _IF_FREE = 0.5, 1.0, 0.4
"""What puts a prompt back. A line that the model writes just as it stands is likely to be right."""
_IF_AN_EDIT_PASSED = 1.0
_COST = 2.0
_MOST_VARIED = 2
_IF_ELSEWHERE, _IF_JOINED = 1.5, 1.0


class ModelEdits:
    def __init__(self, sites: Sequence[Site], tests: Message, context: RunContext) -> None:
        self._sites = [own for own in sites if _may_be_written(own)]
        prompts = (LinePrompt(site, is_free) for site in self._sites for is_free in (False, True))
        self._costs = {
            prompt: prompt.site.cost + _IF_FREE * (prompt.is_free and not _is_first(prompt.site))
            for prompt in prompts
            if prompt.fits
        }
        self._tests, self._context = tests, context
        self._written: dict[Site, list[str]] = {}
        self.count = 0
        """How many lines have been asked for."""
        self._seen: set[tuple[object, str]] = set()
        self._seconds = 0.0
        self.ready: list[Edit] = []
        """The edits of the last round. They stay if it ends in an error."""

    @property
    def has_more(self) -> bool:
        has_room = self._context.gateway.has_room_for(_CALLS_LEFT_FOR_THE_REST)
        is_spent = self.count >= _MOST_LINES or self._seconds >= _SECONDS
        return bool(self._costs) and has_room and not is_spent

    def prefer(self, edits: Sequence[Edit]) -> None:
        """Ask first for the lines of `edits`. An edit that passes shows where the fault may be."""
        rows = {(edit.unit, edit.row) for edit in edits}
        for prompt in self._costs:
            unit = prompt.site.unit
            self._costs[prompt] -= _IF_AN_EDIT_PASSED * ((unit, unit.row(prompt.site.node)) in rows)

    async def write_a_round(self) -> None:
        gateway, self.ready = self._context.gateway, []
        repeating = set[LinePrompt]()
        for prompt in self._next_prompts():
            if not self.has_more:
                return
            if prompt in repeating:
                continue
            where = prompt.site.unit.name
            self._context.host.emit(Progress(f"Writing lines for {where} ({self.count + 1})"))
            gateway.allow_more_calls(1)
            gateway.learn_secrets(prompt.site.unit.document.text)
            began = time.monotonic()
            # The likeliest line that begins so may have been written for the other prompt.
            written = self._written.setdefault(prompt.site, [])
            is_first = not any(line.startswith(prompt.start) for line in written)
            lines = await prompt.ask(gateway, self._tests, is_first=is_first)
            written += lines[:1] or [prompt.start]
            self._seconds += time.monotonic() - began if self.count else 0
            self.count += 1
            is_new = lines and lines[0] != prompt.old
            edits = await asyncio.to_thread(self._untried, prompt.site, lines) if is_new else []
            if not edits:
                self._costs[prompt] += _IF_REPEATED
                repeating.add(prompt)
            self.ready += edits

    def _untried(self, site: Site, lines: list[str]) -> list[Edit]:
        edits = [edit for edit in self._edits(site, lines) if edit.tree]
        # The model often gets a line nearly right.
        here = [edit for edit in edits if edit.start == site.unit.lines_of(site.node)[0]]
        edits += (near for edit in here[:_MOST_VARIED] for near in variations_of(edit))
        found = []
        for edit in sorted(edits, key=lambda edit: edit.cost):
            if (edit.unit, edit.text) not in self._seen:
                self._seen.add((edit.unit, edit.text))
                found.append(edit)
        return found

    def _next_prompts(self) -> list[LinePrompt]:
        """The likeliest, some more than once, down each function so that the cache holds."""
        chosen = []
        for _ in range(_LINES_A_ROUND):
            chosen.append(prompt := min(self._costs, key=self._costs.__getitem__))
            self._costs[prompt] += _IF_ASKED
        units = list(dict.fromkeys(prompt.site.unit for prompt in chosen))
        return sorted(chosen, key=lambda p: (units.index(p.site.unit), p.site.node.lineno, p.start))

    def _edits(self, site: Site, lines: list[str]) -> Iterator[Edit]:
        """The line in place of the statement's, and then as one more, here or nearby."""
        unit, node, first = site.unit, site.node, lines[0]
        margin, (start, stop) = unit.indent_of(node), unit.lines_of(node)
        if body := getattr(node, "body", None):
            rows = unit.lines[unit.row(node) : max(unit.row(body[0]), unit.row(node) + 1)]
            while rows[-1].strip()[:1] in ("", "#"):
                rows.pop()
            stop = start + sum(map(len, rows))
        old, comment = without_comment(unit.text[start:stop].strip())
        unlikeness = 1 - SequenceMatcher(None, old, first).ratio()
        cost, new = _COST + site.cost, f"{margin}{first}{comment}\n"
        yield Edit(unit, start, stop, new, cost + 2 * unlikeness, by_model=True)
        word, _, condition = first.removesuffix(":").partition(" ")
        if isinstance(node, ast.If | ast.While) and word in ("if", "elif", "while"):
            old, new = operand(unit, node.test), grouped(condition)
            for joined in (f"{new} and {old}", f"{old} and {new}", f"{old} or {new}"):
                yield Edit(unit, *unit.range_of(node.test), joined, cost + _IF_JOINED, True)
        step = "\t" if "\t" in margin else "    "
        added = [first, *(step + line for line in lines[1:])] if first.endswith(":") else [first]
        for other in (own for own in self._sites if own.unit is unit):
            text = "".join(f"{unit.indent_of(other.node)}{line}\n" for line in added)
            before, after = unit.lines_of(other.node)
            more = 1 + _IF_ELSEWHERE * (other is not site)
            if abs(other.node.lineno - node.lineno) <= 6:
                yield Edit(unit, before, before, text, cost + more, by_model=True)
                yield Edit(unit, after, after, text, cost + 1 + _IF_ELSEWHERE, by_model=True)
        if word == "if" and not body:
            guarded = f"{margin}{first}\n{step}{unit.text[start:stop]}"
            yield Edit(unit, start, stop, guarded, cost + _IF_JOINED, by_model=True)


def _may_be_written(site: Site) -> bool:
    is_plain = not isinstance(site.node, Function | ast.Try | ast.Import | ast.ImportFrom)
    return bool(site.unit.name) and is_plain and site.unit.begins_its_line(site.node)


def _is_first(site: Site) -> bool:
    """Whether a guard for the whole function would stand before it."""
    function = site.unit.node
    assert isinstance(function, Function)
    return site.node in function.body[ast.get_docstring(function) is not None :][:1]
