"""A team's rules, and the comment that waives one on a line."""

import re
from typing import Self

from pydantic import Field, field_validator, model_validator

from techlead.core.evidence import Severity
from techlead.core.validation import StrictModel

_IGNORE = re.compile(r"#\s*techlead:\s*ignore\[([^\]\n]*)\]")
_FUNCTION = re.compile(r"[^:]+:[^\W\d]\w*")


class Rule(StrictModel):
    id: str = Field(pattern=r"^[A-Za-z0-9][\w.-]*$")
    text: str = Field(min_length=1)
    severity: Severity = "error"
    paths: tuple[str, ...] = ()
    """Patterns as in .gitignore. With none, the rule holds everywhere."""
    good: tuple[str, ...] = ()
    """Short pieces of code that obey the rule."""
    bad: tuple[str, ...] = ()
    """Short pieces of code that break it."""
    function: str | None = None
    """A function of the project's that checks the rule, as `file.py:name` or `module:name`."""
    entry_point: str | None = None
    """The name of such a function in the `techlead.rules` group of an installed package."""

    @field_validator("good", "bad", "paths", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value

    @field_validator("text")
    @classmethod
    def _says_something(cls, text: str) -> str:
        if not text.strip():
            raise ValueError("state the rule in a sentence")
        return " ".join(text.split())

    @field_validator("function")
    @classmethod
    def _names_a_function(cls, name: str | None) -> str | None:
        if name is not None and not _FUNCTION.fullmatch(name):
            raise ValueError("write it like `tools/rules.py:no_print` or `team.rules:no_print`")
        return name

    @model_validator(mode="after")
    def _has_one_checker(self) -> Self:
        if self.function and self.entry_point:
            raise ValueError("give `function` or `entry_point`, but not both")
        return self

    @property
    def is_function(self) -> bool:
        """Whether code checks it, instead of a model."""
        return bool(self.function or self.entry_point)

    @property
    def is_as_built_in(self) -> bool:
        """Whether it asks just what a built-in rule asks, whatever its severity and paths."""
        own = BUILT_IN_RULES.get(self.id)
        is_plain = not (self.good or self.bad or self.is_function)
        return own is not None and self.text == own.text and is_plain

    @property
    def wording(self) -> str:
        """The rule with its examples, as an item of a list in a prompt."""
        examples = [("Bad", code) for code in self.bad] + [("Good", code) for code in self.good]
        rows = [self.text]
        for label, code in examples:
            rows += [f"  {label}:", *(f"    {line}" for line in code.strip("\n").splitlines())]
        return "\n".join(rows)


BUILT_IN_RULES = {
    rule.id: rule
    for rule in (
        Rule(
            id="python-only",
            text="The answer is Python code that does a programming job, and is about the request.",
        ),
        Rule(
            id="zen",
            text="The code follows the Zen of Python: explicit, simple, flat and readable, "
            "and errors never pass silently.",
            severity="warning",
        ),
    )
}


def ignored_in(comment: str) -> list[str]:
    """The ids that `# techlead: ignore[one, two]` names."""
    ids = (name.strip() for listed in _IGNORE.findall(comment) for name in listed.split(","))
    return [name for name in ids if name]


def without_ignore_comments(comment: str) -> str:
    return _IGNORE.sub("", comment)


def ignore_comment(line: str, rule_id: str) -> str:
    """`line` with the comment that waives `rule_id` added or extended. Its line end is kept.

    A line that ends in a backslash, or inside a string, can take no comment.
    """
    code = line.rstrip("\r\n")
    end = line[len(code) :]
    matches = list(_IGNORE.finditer(code))
    # One that a quotation mark follows is likely part of a string.
    if not matches or re.search("[\"']", code[matches[-1].end() :]):
        gap = "  " if code.strip() else ""
        return f"{code.rstrip()}{gap}# techlead: ignore[{rule_id}]{end}"
    last = matches[-1]
    ids = ", ".join(dict.fromkeys([*ignored_in(last[0]), rule_id]))
    return f"{code[: last.start(1)]}{ids}{code[last.end(1) :]}{end}"
