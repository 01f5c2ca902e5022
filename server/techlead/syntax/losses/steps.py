"""The statements of one function, class or module as a flat list, each with what it does."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from keyword import iskeyword

from techlead.syntax.losses.one_liners import unfolded
from techlead.syntax.losses.tokens import Tokens, calls_in, is_name, split, terms_of, tokens_of
from techlead.syntax.outline import Statement

_AUGMENTED = ("+=", "-=", "*=", "/=", "//=", "%=", "**=", "|=", "&=", "^=", "<<=", ">>=")
_SAME_ROLE = {"elif": "if", "from": "import", "class": "def"}
_NO_WORK = ("else:", "try:", "pass", "...")


@dataclass(frozen=True, eq=False)
class Step:
    """A simple statement, or the head of a compound one."""

    statement: Statement
    parent: "Step | None"
    """The head of the block that it is in. An `else` belongs to the clause before it."""
    previous_clause: "Step | None" = None
    is_in_else: bool = False

    @cached_property
    def tokens(self) -> Tokens:
        """Without `lazy`, `type` or an annotation, and of a definition only the name."""
        if self.statement.name:
            return ("def", self.statement.name)
        tokens = tokens_of(self.statement)
        if self.statement.is_import and tokens[0] == "lazy":
            return tokens[1:]
        if tokens[:2] == ("type", self.statement.bound_name):
            return (tokens[1], *tokens[len(split(tokens, "=")[0]) :])
        if self.statement.children or not tokens or iskeyword(tokens[0]):
            return tokens
        target, *values = split(tokens, "=")
        name, *annotation = split(target, ":")
        if not annotation:
            return tokens
        return (*name, *(tokens[len(target) :] if values else ("=",)))

    @cached_property
    def key(self) -> str:
        """Equal for statements that differ only in layout, quotes or annotation."""
        return " ".join(token for token in self.tokens if token not in ("(", ")", ","))

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(terms_of(self.tokens))

    @property
    def description(self) -> frozenset[str]:
        """Its terms, and the word by which people call a statement of its kind."""
        kind = "loop" if self.role in ("for", "while") else self.role
        return self.terms | ({kind} & {"loop", "return", "raise", "yield", "break", "continue"})

    @cached_property
    def role(self) -> str:
        """Its keyword, or `=` for an assignment, or `call` for any other expression."""
        first = next((token for token in self.tokens if token not in ("async", "await")), "")
        if iskeyword(first) or self.statement.children:
            return _SAME_ROLE.get(first, first)
        if len(split(self.tokens, "=", *_AUGMENTED)) > 1:
            return "="
        is_assertion = self.callee.startswith("assert")
        return "assert" if is_assertion else "call"

    @cached_property
    def callee(self) -> str:
        """The first thing that it calls, as in `save` for `self.store.save(load())`."""
        calls = calls_in(self.tokens)
        return next((name for name in calls if name != "super"), "")

    @cached_property
    def targets(self) -> tuple[Tokens, ...]:
        """What it assigns to."""
        if self.statement.name:
            return (self.tokens[1:],)
        if self.role != "=":
            return ()
        sides = split(self.tokens, "=", *_AUGMENTED)[:-1]
        bare = (side[1:-1] if side[:1] in (("(",), ("[",)) else side for side in sides)
        return tuple(target for side in bare for target in split(side, ",") if target)

    @property
    def subject(self) -> str:
        """Its first name, as in `rows` for `rows.append(row)` and for `del rows[0]`."""
        return next((token for token in self.tokens if token != "del"), "")

    @property
    def attribute(self) -> str:
        """The attribute that it sets."""
        return next((target[-1] for target in self.targets if target[-2:-1] == (".",)), "")

    @cached_property
    def binds(self) -> frozenset[str]:
        """The plain names that it sets, as an assignment, a loop or an `as`."""
        names = {target[-1] for target in self.targets if target[:-1] in ((), ("*",))}
        in_loop_target = False
        for before, token in zip(("", *self.tokens), self.tokens, strict=False):
            in_loop_target = token == "for" or (in_loop_target and token != "in")
            if in_loop_target or before == "as":
                names.add(token)
            elif token == ":=":
                names.add(before)
        return frozenset(filter(is_name, names))

    @property
    def ancestors(self) -> list["Step"]:
        return [self.parent, *self.parent.ancestors] if self.parent else []

    @property
    def path(self) -> set[tuple[str, bool]]:
        """The branches that are taken on the way to it."""
        return {(self.parent.key, self.is_in_else), *self.parent.path} if self.parent else set()


def steps_of(
    block: Iterable[Statement], parent: Step | None = None, is_in_else: bool = False
) -> list[Step]:
    """The bodies of definitions are left out, and so is what does nothing or is never reached."""
    steps: list[Step] = []
    clause: Step | None = None
    is_reached = True
    for statement in unfolded(block):
        clause = clause if statement.continues_a_clause else None
        if statement.code in _NO_WORK or statement.is_string or not tokens_of(statement):
            steps += steps_of(statement.children, clause or parent, bool(clause) or is_in_else)
        elif is_reached and statement.code != "if False:":
            clause = Step(statement, parent, clause, is_in_else)
            steps.append(clause)
            steps += () if statement.name else steps_of(statement.children, clause)
            is_reached = clause.role not in ("return", "raise", "continue", "break")
    return steps
