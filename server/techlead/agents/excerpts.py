"""Parts of the project's files for a prompt, taken in order of use until there is no room."""

from collections.abc import Iterable
from functools import cache
from itertools import groupby
from pathlib import Path

from techlead.context import RunContext
from techlead.core.document import Document, Span
from techlead.llm.messages import Message
from techlead.llm.tokens import count_tokens
from techlead.syntax.fences import fence
from techlead.syntax.outline import outline, overlapping

_TOKENS_A_FILE = 20
_TOKENS_A_GAP = 6
_LONG_DOCSTRING = 6
_KEPT_OF_A_DOCSTRING = 2


class Excerpts:
    def __init__(self, context: RunContext, tokens: int) -> None:
        self._context = context
        self.room = tokens
        self._lines: dict[Document, set[int]] = {}
        self._outline = cache(outline)

    def add(
        self, document: Document, span: Span, *, most: int | None = None, brief: bool = False
    ) -> bool:
        """Show these lines if they fit the room, and `most` tokens.

        They come with the heads of the blocks around them. Long docstrings are cut if they
        do not fit, or to be `brief`.
        """
        statements = list(overlapping(self._outline(document.text).statements, span))
        lines = set(range(span.start, span.stop))
        lines.update(n for own in statements for n in range(own.span.start, own.head.stop))
        if not brief and self._take(document, lines, most):
            return True
        for docstring in (own.docstring for own in statements):
            if docstring and len(docstring.span) > _LONG_DOCSTRING:
                cut = range(docstring.span.start + _KEPT_OF_A_DOCSTRING, docstring.span.stop - 1)
                lines.difference_update(cut)
        return self._take(document, lines, most)

    def add_all(
        self, places: Iterable[tuple[Document, Span]], tokens: int, *, brief: bool = False
    ) -> None:
        """Show those of `places` that fit in `tokens` together."""
        floor = self.room - tokens
        for document, span in places:
            self.add(document, span, most=self.room - floor, brief=brief)

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(document.path for document in self._lines)

    def message(self) -> Message:
        """Each file's lines, in order. The gateway learns the secrets of the whole files."""
        parts = []
        for document, lines in self._lines.items():
            self._context.gateway.learn_secrets(document.text)
            name = self._context.project.name_of(document.path)
            spans = _runs(document, lines)
            is_whole = spans == [Span(0, len(document.lines))]
            marks = ("" if is_whole else f"# [line {span.start + 1}]\n" for span in spans)
            code = "".join(
                mark + span.cut(document.text) for mark, span in zip(marks, spans, strict=True)
            )
            parts.append(f"{name}{'' if is_whole else ', in part'}:\n{fence(code)}")
        return Message("user", "\n\n".join(parts), self.paths)

    def _take(self, document: Document, lines: set[int], most: int | None) -> bool:
        new = {n for n in lines - self._lines.get(document, set()) if n < len(document.lines)}
        if not new:
            return True
        cost = count_tokens("".join(document.lines[line] for line in sorted(new)))
        cost += _TOKENS_A_GAP * len(_runs(document, new))
        cost += 0 if document in self._lines else _TOKENS_A_FILE
        if cost > min(self.room, self.room if most is None else most):
            return False
        self.room -= cost
        self._lines.setdefault(document, set()).update(new)
        return True


def _runs(document: Document, lines: set[int]) -> list[Span]:
    """`lines` as spans. Blank lines between two of them make no gap."""
    spans: list[Span] = []
    for _, run in groupby(enumerate(sorted(lines)), lambda item: item[1] - item[0]):
        numbers = [line for _, line in run]
        start = numbers[0]
        if spans and not "".join(document.lines[spans[-1].stop : start]).strip():
            start = spans.pop().start
        spans.append(Span(start, numbers[-1] + 1))
    return spans
