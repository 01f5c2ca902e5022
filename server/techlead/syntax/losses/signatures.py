"""What a definition's first lines lost: decorators, `async`, parameters and base classes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from techlead.core.intent import CodeKind
from techlead.syntax.losses.entries import lost_in_brackets
from techlead.syntax.losses.loss import Loss
from techlead.syntax.losses.tokens import (
    Tokens,
    brackets_in,
    is_name,
    shown,
    split,
    terms_of,
    tokens_of,
)
from techlead.syntax.outline import Statement, in_scope, walk


def signature_losses(owner: str, old: Statement, new: Statement) -> Iterator[Loss]:
    yield from _decorators(owner, old, new)
    if old.code.startswith("async") and not new.code.startswith("async"):
        yield _async(owner, old, new)
    if old.is_class and new.is_class:
        yield from _bases(owner, old, new)
    elif old.is_function and new.is_function:
        yield from _parameters(owner, old, new)


def parameters(definition: Statement) -> dict[str, Tokens]:
    """Each parameter by its name."""
    return {terms[0]: item for item in _in_parentheses(definition) if (terms := terms_of(item))}


def additions(old: Statement, new: Statement) -> frozenset[str]:
    """The terms of the decorators and bases that a class gained."""
    was, now = (
        {term for part in (*side.decorators, side) for term in terms_of(tokens_of(part))}
        for side in (old, new)
    )
    return frozenset(now - was)


def _async(owner: str, old: Statement, new: Statement) -> Loss:
    """Nobody awaits an async generator, so a function that returns an iterator can replace it."""
    was, now = (
        {token for part in in_scope(side.children) for token in tokens_of(part)}
        for side in (old, new)
    )
    loss = Loss("async", "async", owner, new.head.start, name="async")
    if "yield" in was and "return" in now and now.isdisjoint(["yield", "await"]):
        return replace(loss, fate="replaced", terms=frozenset(["async"]))
    return loss


def _is_deprecated(parameter: str, function: Statement) -> bool:
    """Whether an `if` that tests it alone gives a deprecation warning."""
    return any(
        set(filter(is_name, tokens_of(part))) == {parameter}
        and any("Deprecat" in child.code for child in part.children)
        for part in in_scope(function.children)
    )


def _in_parentheses(definition: Statement) -> list[Tokens]:
    head = split(tokens_of(definition), ":", "->")[0]
    pairs = list(brackets_in(head))
    return pairs[-1].items if pairs and pairs[-1].opening == "(" else []


def _last_name(tokens: Tokens) -> str:
    """`wraps`, for `@functools.wraps(function)`."""
    end = next((index for index, token in enumerate(tokens) if token in ("(", "[")), len(tokens))
    return "".join(terms_of(tokens[:end])[-1:])


def _decorators(owner: str, old: Statement, new: Statement) -> Iterator[Loss]:
    was, now = ([tokens_of(line) for line in side.decorators] for side in (old, new))
    fresh = [decorator for decorator in now if decorator not in was]
    loss = partial(Loss, owner=owner, line=new.head.start)
    for decorator in (decorator for decorator in was if decorator not in now):
        name = _last_name(decorator)
        twins = [other for other in fresh if _last_name(other) == name]
        if not twins:
            others = frozenset(map(_last_name, fresh))
            has_namesake = any(_last_name(other) == name for other in now)
            yield loss(
                "decorator",
                shown(decorator) if has_namesake else shown(decorator).partition("(")[0],
                fate="replaced" if others else "deleted",
                name=name,
                terms=frozenset(terms_of(decorator)),
                successors=others | additions(old, new) if old.is_class else others,
            )
            continue
        twin = max(twins, key=lambda other: len(set(other) & set(decorator)))
        fresh.remove(twin)
        for item, is_replaced in _lost_arguments(decorator, twin):
            terms = terms_of(item)
            yield loss(
                "decorator argument",
                f"{shown(item)}` of `@{name}",
                fate="replaced" if is_replaced else "deleted",
                name="".join(terms[:1]),
                terms=frozenset(terms),
            )


def _lost_arguments(old: Tokens, new: Tokens) -> Iterator[tuple[Tokens, bool]]:
    new = new if "(" in new else (*new, "(", ")")
    for part in lost_in_brackets(old, new, frozenset()):
        yield part.tokens, part.fate == "replaced"
    was, now = (
        pairs[-1].items if (pairs := list(brackets_in(side))) else [] for side in (old, new)
    )
    positional = [item for item in was if item[1:2] != ("=",) and item[0] not in ("*", "**")]
    fresh = [item for item in now if item not in was]
    gone = [item for item in positional if item not in now]
    for item in gone[len(fresh) :]:
        yield item, False


def _bases(owner: str, old: Statement, new: Statement) -> Iterator[Loss]:
    was, now = (
        {_last_name(split(item, "=")[0]): item for item in _in_parentheses(side)}
        for side in (old, new)
    )
    # `class Box[T]` says what `Generic[T]` said.
    implied = {"object", "Generic"} if f"{new.name}[" in new.code else {"object"}
    yield from _missing("base", owner, new, was, now, implied)


def _parameters(owner: str, old: Statement, new: Statement) -> Iterator[Loss]:
    was, now = parameters(old), parameters(new)
    renamed = {
        name for name, other in zip(was, now, strict=False) if name not in now and other not in was
    }
    used = {term for part in walk(old.children) for term in terms_of(tokens_of(part))}
    for loss in _missing("parameter", owner, new, was, now, {"self", "cls", *renamed}):
        yield replace(loss, was_used=loss.name in used, is_shim=_is_deprecated(loss.name, old))
    for name, item in was.items():
        _, *default = split(item, "=")
        if default and name in now and len(split(now[name], "=")) == 1:
            text = f"{name}={shown(default[0])}"
            yield Loss("default", text, owner, new.head.start, name=name, terms=frozenset([name]))


def _missing(
    kind: CodeKind,
    owner: str,
    new: Statement,
    was: dict[str, Tokens],
    now: dict[str, Tokens],
    harmless: set[str],
) -> Iterator[Loss]:
    fresh = frozenset(now.keys() - was.keys())
    for name, item in was.items():
        if name not in now and name not in harmless:
            yield Loss(
                kind,
                name if kind == "parameter" else shown(item),
                owner,
                new.head.start,
                "replaced" if fresh else "deleted",
                name,
                frozenset([name] if kind == "parameter" else terms_of(item)),
                successors=fresh,
            )
