"""Writing the unchanged part of a function for a small model, which saves most of the wait.

A CPU reads about three times as fast as it writes, and reads a repeated prompt in no time.
"""

from dataclasses import dataclass, replace
from typing import Literal

from techlead.agents.small_model.missing_imports import missing_imports, missing_typing_imports
from techlead.agents.small_model.repetition import is_repeating
from techlead.core.actions import REFINE
from techlead.core.document import Span
from techlead.core.intent import Intent
from techlead.llm.messages import Reply
from techlead.llm.profile import ModelProfile
from techlead.llm.tokens import count_tokens
from techlead.syntax.fences import fence, find_blocks
from techlead.syntax.indentation import dedent
from techlead.syntax.lexing import Kind
from techlead.syntax.outline import Outline, Statement, names_in, outline
from techlead.syntax.target import Target

Part = Literal["signature", "docstring", "body"]
_PARTS: dict[str | None, Part] = {"hints": "signature", "docstrings": "docstring", "body": "body"}
_ROOM_TO_GROW = 260
_OPENING = "```python\n"
_MAY_FOLLOW = ("def ", "async def ", "class ", "import ", "from ", "lazy ", "@")


@dataclass(frozen=True)
class Prefill:
    """A function of which the model writes only one part, while the rest is filled in."""

    part: Part
    """The only part that the model is to write."""
    old: Outline
    """One function, at the left margin."""
    continues: bool
    words_in_file: frozenset[str]
    may_follow: tuple[str, ...] = _MAY_FOLLOW
    """What may begin a line at the margin, after a body, and still be part of the answer."""
    line_end: str = ""

    @property
    def shown(self) -> str:
        """The code for the question. A docstring that is left out comes back in the answer."""
        if (docstring := self._function.docstring) is None or self.part == "docstring":
            return self.old.code
        before, after = (
            Span(0, docstring.span.start),
            Span(docstring.span.stop, len(self.old.lines)),
        )
        rest = self.old.text(after) or f"{docstring.indent}...\n"
        return self.old.text(before) + rest

    @property
    def start(self) -> str:
        """What the answer begins with. It ends between two of the model's tokens."""
        function = self._function
        if not self.continues or self.part == "signature":
            return ""
        if self.part == "docstring":
            head = self.old.text(Span(0, function.head.stop))
            return f'{_OPENING}{head}{function.children[0].indent}"""'
        return _OPENING + self.kept

    @property
    def kept(self) -> str:
        """What comes before a new body."""
        function = self._function
        stop = function.docstring.span.stop if function.docstring else function.head.stop
        return self.old.text(Span(0, stop)).rstrip() + self.line_end

    def finished(self, reply: Reply) -> Reply:
        if self.is_looping(reply.text):
            return replace(reply, cut_off=True)
        whole = not reply.cut_off and self.whole(f"{reply.text}\n```")
        return Reply(whole, cut_off=False) if whole else reply

    def whole(self, text: str) -> str | None:
        """The answer that `text` stands for, as soon as it holds all that is needed."""
        if self.part == "body":
            return self._up_to_the_examples(outline(text.removeprefix(_OPENING)))
        for block in find_blocks(text):
            new = outline(dedent(block.code))
            function = next(
                (
                    statement
                    for statement in new.statements
                    if statement.name == self._function.name
                ),
                None,
            )
            if block.is_python and function and (stop := self._end_of_part(new, function)):
                kept = Span(self._function.head.stop, len(self.old.lines))
                return fence(
                    self._imports(new, stop) + new.text(Span(0, stop)) + self.old.text(kept)
                )
        return None

    @property
    def most_tokens(self) -> int:
        return count_tokens(self.shown) * 3 // 2 + _ROOM_TO_GROW

    def is_looping(self, text: str) -> bool:
        """Whether `text` repeats itself, as in `if n == 1`, `elif n == 2` and so on.

        It does not count if the old code is like that too.
        """
        if not is_repeating(text.removeprefix(self.start), counting_too=True):
            return False
        ends = (Span(0, stop + 1) for stop in range(len(self.old.lines)))
        return not any(is_repeating(self.old.text(end), counting_too=True) for end in ends)

    @property
    def _function(self) -> Statement:
        return self.old.statements[0]

    def _end_of_part(self, new: Outline, function: Statement) -> int | None:
        if self.part == "signature":
            return function.head.stop if function.children else None
        if (docstring := function.docstring) is None:
            return None
        source = docstring.source.lstrip("rRuU")
        is_closed = len(source) > 6 and source.endswith(source[:3])
        fits = docstring.indent == self._function.children[0].indent
        return docstring.span.stop if is_closed and fits else None

    def _up_to_the_examples(self, new: Outline) -> str | None:
        for number, line in enumerate(
            new.lines[self._function.head.stop :], self._function.head.stop
        ):
            is_at_the_margin = line.kind is Kind.START and not line.indent
            may_follow = any(
                line.text[: len(start)] == start[: len(line.text)] for start in self.may_follow
            )
            if is_at_the_margin and not may_follow:
                while new.lines[number - 1].text[:1] in ("", "#"):
                    number -= 1
                return fence(self._imports(new, number) + new.text(Span(0, number)))
        return None

    def _imports(self, new: Outline, stop: int) -> str:
        """The standard imports that the new code lacks.

        The model forgets them, or its answer began below their place.
        """
        code = "\n".join(line.code for line in new.lines[:stop])
        rows = missing_imports(code, self.words_in_file)
        if self.part == "signature":
            imported = names_in(
                " ".join(statement.code for statement in new.statements if statement.is_import)
            )
            rows += missing_typing_imports(code, self.words_in_file | imported)
        return "".join(rows)


def find_prefill(target: Target, intent: Intent, profile: ModelProfile) -> Prefill | None:
    """The prefill for an edit, if one applies.

    That takes a single function, and no instruction, which could be about any part of it.
    """
    action, old = intent.action, outline(target.code)
    part = "body" if action.keeps_behavior or action == REFINE else _PARTS.get(action.adds)
    if part is None or intent.instructions or not profile.is_slow or len(old.statements) != 1:
        return None
    function = old.statements[0]
    if not (function.is_function and function.children):
        return None
    if (part == "body" and not profile.continues) or (part == "docstring" and function.docstring):
        return None
    code = "\n".join(line.code for line in target.file.lines)
    return Prefill(
        part, old, profile.continues, frozenset(names_in(code)), line_end=profile.line_end
    )
