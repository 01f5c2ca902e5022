"""Who uses a name within a file, however indirectly.

One search answers at two precisions, because a mistake costs differently in each direction. To
pick tests, missing a user could hide a failure, so any mention counts. To pick functions whose
agreement vouches for a change, a false user could make a false pass, so names are resolved.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence

from techlead.guard.analysis.symbols import CONSTRUCTORS, Symbols
from techlead.syntax.outline import Statement, definitions, names_in, walk


def references_in(versions: Sequence[Symbols]) -> dict[str, set[str]]:
    """What each definition refers to in any of the `versions` of a file."""
    names = dict.fromkeys(name for symbols in versions for name in symbols.parts)
    return {name: set().union(*(symbols.mentions(name) for symbols in versions)) for name in names}


def refers_to(user: str, references: set[str], name: str) -> bool:
    """Whether the definition `user`, which has these `references`, uses the one called `name`."""
    owner, _, last = name.rpartition(".")
    if not owner:
        return name in references
    if last in CONSTRUCTORS:
        return user == owner
    is_implicit = last.endswith("__") and owner.rpartition(".")[2] in references
    return f".{last}" in references or is_implicit


def with_users(
    names: Iterable[str],
    references: Mapping[str, set[str]],
    uses: Callable[[str, set[str], str], bool] = refers_to,
) -> list[str]:
    """`names`, then the definitions that use them, nearest first."""
    found = list(dict.fromkeys(names))
    remaining = {user: used for user, used in references.items() if user not in found}
    for name in found:
        for user in [user for user, used in remaining.items() if uses(user, used, name)]:
            found.append(user)
            del remaining[user]
    return found


def with_possible_users(names: Iterable[str], statements: Sequence[Statement]) -> frozenset[str]:
    """The bare `names`, and those of the functions that spell one. It needs no syntax tree.

    A parameter counts too, since that is how a test uses a fixture.
    """
    words: dict[str, set[str]] = {}
    for name, definition in definitions(statements, local=False):
        if definition.is_function:
            code = " ".join(statement.code for statement in walk([definition]))
            words.setdefault(bare_name(name), set()).update(names_in(code))
    return frozenset(with_users(names, words, lambda _user, used, name: name in used))


def bare_name(dotted: str) -> str:
    """The word that other code writes to use a definition: for `__init__`, its class's name."""
    owner, _, name = dotted.rpartition(".")
    return owner.rpartition(".")[2] if owner and name.startswith("__") else name
