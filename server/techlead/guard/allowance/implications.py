"""Code that a request lets go without naming it, as `allow duplicates` does `unique=True`."""

from collections.abc import Iterator
from itertools import pairwise

from techlead.core.intent import CodeKind, Mention
from techlead.guard.allowance import vocabulary
from techlead.guard.allowance.clauses import Clause
from techlead.guard.allowance.vocabulary import stems

_OPPOSITES: tuple[tuple[str, tuple[CodeKind, ...], str], ...] = (
    ("sync synchronous synchronously non-async", ("async",), ""),
    ("propagate bubble swallow swallowing", ("handler",), ""),
    ("mutable", ("decorator argument",), "frozen"),
    ("instance regular normal ordinary", ("decorator",), "staticmethod classmethod property"),
    ("required mandatory", ("argument",), "blank null nullable default optional required"),
    ("optional", ("argument",), "required"),
    ("non-unique", ("argument",), "unique"),
    ("quiet quieter silent silence", ("statement",), "print echo log"),
)
"""Words of a request, with the kinds and names of the code that stands against them."""
_OF_ERRORS = ("error", "errors", "exception", "exceptions", "failure", "failures", "fails")
_CHOOSES = vocabulary.OF_ALLOWING | {"support", "return", "include", "expose"}
_GIVES_INPUT = frozenset(["pass", "give", "provide", "specify", "supply", "choose", "enter", "add"])


def implied_by(clause: Clause) -> Iterator[Mention]:
    words = clause.plain_words
    for said, kinds, names in _OPPOSITES:
        if clause.says(said.split()):
            yield _implied(kinds, names.split())
    if clause.says(["required", "mandatory"]):
        yield _implied(("default",), clause.words)
    if clause.says(["read-only", "readonly"]):
        yield _implied(("definition",), clause.words, only_one=True)
    if clause.verb == "return" and clause.says(_OF_ERRORS):
        yield Mention("replace", frozenset(["guard"]), stems(["raise"]), is_implied=True)
    if clause.says(vocabulary.OF_NAMING):
        yield Mention("rename")
    if "always" in clause.lead_ins or clause.says(["unconditionally", "regardless"]):
        yield _implied(("guard",), [], only_one=True, only_effectless=True)
        yield _implied(("parameter",), [clause.verb, *clause.words])
    if "as" in words and not {"parameter", "argument"}.isdisjoint(words[words.index("as") :]):
        # Whoever passes it in now makes it, and closes it.
        yield _implied(("statement",), clause.words[: words.index("as")], only_effectless=True)
        yield _implied(("statement", "handler"), ["close"])
    if "only" in (*clause.lead_ins, *words[:1], *words[-1:]):
        if clause.verb in _CHOOSES and {"if", "when"}.isdisjoint(words):
            yield _implied(("entry", "decorator argument"), [], only_one=True)
    elif clause.verb in vocabulary.OF_ALLOWING:
        yield from _allowed(clause)


def implied_by_restriction(clause: Clause) -> Iterator[Mention]:
    """`don't raise when it is empty` is met by taking out an `if` that does just that."""
    verb, *rest = clause.plain_words or [""]
    if clause.verb in ("not", "stop") and stems([verb]) and stems(rest):
        is_a_refusal = verb in ("fail", "crash", "throw", "error", "reject", "complain")
        does = ["raise", "abort"] if is_a_refusal else [verb]
        kinds = frozenset[CodeKind](["guard", "handler"])
        yield Mention("remove", kinds, stems(does), condition=stems(rest), is_implied=True)


def _allowed(clause: Clause) -> Iterator[Mention]:
    words = clause.words
    pairs = list(pairwise(clause.plain_words))
    for index, pair in enumerate(pairs):
        if pair in (("not", "just"), ("not", "only")):
            yield _implied(("guard", "condition", "decorator", "base"), words[index + 2 :])
            return
    if clause.says(["duplicate", "duplicates", "repeated"]):
        yield _implied(("argument",), ["unique"])
    # `allow the owner to pass a reason` is about the reason, and lifts no check of the owner.
    inputs = (at for at, (to, verb) in enumerate(pairs) if to == "to" and verb in _GIVES_INPUT)
    if clause.verb != "let" and stems(allowed := words[next(inputs, 0) :]):
        yield _implied(("guard", "condition"), allowed)


def _implied(
    kinds: tuple[CodeKind, ...],
    words: list[str],
    *,
    only_one: bool = False,
    only_effectless: bool = False,
) -> Mention:
    return Mention(
        "remove",
        frozenset(kinds),
        stems(words),
        only_one=only_one,
        only_effectless=only_effectless,
        is_implied=True,
    )
