"""Asking a small model for one line of a function, without showing it the line that is there.

It would copy that. A model that continues text is given the function down to the line, so the
prompt for one line begins the prompt for the next, and the server reads each token only once.
"""

import ast
import re
from dataclasses import dataclass

from techlead.agents.fix.search.lines import Site
from techlead.agents.fix.search.units import Function, Unit
from techlead.llm.gateway import Gateway
from techlead.llm.messages import Message
from techlead.llm.tokens import count_tokens
from techlead.prompts import render
from techlead.syntax.fences import fence
from techlead.syntax.lexing import scan

_MOST_TOKENS_A_LINE, _MOST_TOKENS_IN_A_CHAT = 48, 160
_MOST_TOKENS_OF_CODE = 700
_MOST_TOKENS_OF_A_CONSTRUCTOR = 100
_FIRST_TEMPERATURE, _TEMPERATURE_IN_A_CHAT = 0.2, 1.0
_TEMPERATURE = 1.6
"""llama.cpp first drops the unlikely tokens. At 0.9, most samples were the same as the first."""
_DOCSTRING_LINES = 12
_HOLE = "<MISSING LINE>"
_HEAD = re.compile(
    r"(?:async )?for .+? in\b|(?:return|if|elif|while|yield|raise)\b"
    r"|[\w.\[\], +-]+? [-+*/|&]*=(?!=)"
)


@dataclass(frozen=True)
class LinePrompt:
    site: Site
    is_free: bool
    """The model begins the line itself, so it may as well write one that is missing."""

    @property
    def old(self) -> str:
        """The first line of the statement, without its margin."""
        return without_comment(self.site.unit.lines[self.site.unit.row(self.site.node)].strip())[0]

    @property
    def start(self) -> str:
        """How the line is begun for the model: with its keyword, or with what it assigns."""
        head = None if self.is_free else _HEAD.match(self.old)
        return head[0] if head else ""

    @property
    def fits(self) -> bool:
        return count_tokens(self._above) <= _MOST_TOKENS_OF_CODE

    async def ask(self, gateway: Gateway, tests: Message, *, is_first: bool) -> list[str]:
        """The line that the model writes, and the next one if that opens a block."""
        unit, node = self.site.unit, self.site.node
        sources = (unit.document.path, *tests.sources)
        profile = await gateway.profile("writer")
        if not profile.continues:
            row = unit.row(node)
            below = "".join(unit.lines[row + (not self.is_free) :][:20])
            code = fence(f"{self._above}{unit.indent_of(node)}{_HOLE}\n{below}")
            asked = render("fix_line", tests=fence(tests.content), code=code, hole=_HOLE)
            reply = await gateway.chat(
                "writer",
                [Message("user", asked, sources)],
                max_tokens=_MOST_TOKENS_IN_A_CHAT,
                temperature=_FIRST_TEMPERATURE if is_first else _TEMPERATURE_IN_A_CHAT,
                enough=lambda text: self._is_whole(self.lines_in(text.rpartition("\n")[0])),
            )
            return self.lines_in(reply.text)[:2]
        remarks = "".join(f"# {line}\n" for line in tests.content.splitlines())
        text = f"{render('fix_line_plain', tests=remarks)}\n{self._above}"
        # A text that ends in white space is cut into tokens that the model has seldom seen.
        text = f"{text}{unit.indent_of(node)}{self.start}".rstrip()
        text += "" if self.start else profile.line_end
        reply = await gateway.complete_text(
            "writer",
            Message("user", text, sources),
            max_tokens=_MOST_TOKENS_A_LINE,
            temperature=_FIRST_TEMPERATURE if is_first else _TEMPERATURE,
            enough=lambda more: self._is_whole(_code_in((self.start + more).rpartition("\n")[0])),
        )
        return _code_in(self.start + reply.text)[:2]

    def _is_whole(self, lines: list[str]) -> bool:
        if not lines:
            return False
        is_a_guard = self.is_free and lines[0].startswith("if ") and lines[0].endswith(":")
        return len(lines) > 1 or not is_a_guard or lines[0] == self.old

    def lines_in(self, reply: str) -> list[str]:
        """The lines of a chat's reply, from the first that is code and is not retyped."""
        known = set(_code_in(self.site.unit.text)) - {self.old}
        _, mark, fenced = reply.partition("```")
        code = fenced.partition("\n")[2].partition("```")[0] if mark else reply
        lines = [line.strip("`") for line in _code_in(code) if _HOLE not in line]
        while lines and (lines[0] in known or (not mark and _is_prose(lines[0]))):
            del lines[0]
        return lines

    @property
    def _above(self) -> str:
        unit = self.site.unit
        lines = unit.lines[: unit.row(self.site.node)]
        if isinstance(unit.node, Function) and ast.get_docstring(unit.node):
            docstring = unit.node.body[0]
            last = unit.row(docstring) + unit.source(docstring).count("\n")
            del lines[unit.row(docstring) + _DOCSTRING_LINES : last]
        return _class_of(unit) + "".join(lines)


def _class_of(unit: Unit) -> str:
    """The head of a method's class, with its constructor if that is short."""
    if unit.owner is None:
        return ""
    head = f"class {unit.owner.name}:\n"
    for own in unit.owner.body:
        if isinstance(own, Function) and own.name == "__init__" and own is not unit.node:
            text = Unit(unit.document, unit.module, own, unit.owner).text
            return (
                f"{head}{text}\n" if count_tokens(text) <= _MOST_TOKENS_OF_A_CONSTRUCTOR else head
            )
    return head


def _code_in(text: str) -> list[str]:
    lines = (without_comment(line.strip())[0] for line in text.split("\n"))
    return [line for line in lines if line not in ("", "else:")]


def without_comment(code: str) -> tuple[str, str]:
    """`code`, and the comment that ends it, with the space before that."""
    comment = scan(code)[-1].comment if code else ""
    bare = code.removesuffix(comment).rstrip(" ") if comment else code
    return bare, code[len(bare) :]


def _is_prose(line: str) -> bool:
    return bool(re.match(r"[A-Z][a-z']*,? [a-z`]", line))
