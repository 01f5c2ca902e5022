"""From an action and the clauses of its instructions to an `Allowance`."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import get_args

from techlead.core.actions import REFINE, Action
from techlead.core.intent import Allowance, CodeKind, Mention, Scope, Treatment
from techlead.guard.allowance import vocabulary
from techlead.guard.allowance.clauses import Clause, clauses_of
from techlead.syntax.losses.words import stem

_MEND = re.compile(r"^\W*(?:implement|fix (?:it|this|the bugs?))\b|(?:test|example)s? pass", re.I)
_SCOPES: dict[vocabulary.Effect | None, Scope] = {
    "add": "addition",
    "fix": "fix",
    "rewrite": "rewrite",
    "merge": "rewrite",
    # With no known verb, it may be a bug report, or in another language.
    None: "fix",
}
_RECASTS = ("make", "convert", "turn")
_COMMENTS = {"comment", "comments", "commented", "commented-out", "todo", "todos"}
_DOCSTRINGS = {"docstring", "docstrings", "doctest", "doctests", "example", "examples"}
_TESTS = {"test", "tests", "assert", "asserts", "assertion", "assertions"}
_IMPLIED: tuple[tuple[str, CodeKind, str], ...] = (
    ("sync synchronous synchronously non-async", "async", ""),
    ("propagate bubble swallow swallowing", "handler", ""),
    ("mutable", "decorator argument", "frozen"),
    ("instance regular normal ordinary", "decorator", "staticmethod classmethod property"),
)
"""Words that ask for some code to go without naming it, with that code's kind and names."""


def allowance_of(action: Action, instructions: tuple[str, ...], same_behavior: bool) -> Allowance:
    clauses = [clause for instruction in instructions for clause in clauses_of(instruction)]
    asking = [clause for clause in clauses if clause.effect != "keep"]
    changing = [clause for clause in asking if clause.effect != "add"]
    removing = [clause for clause in asking if clause.effect in ("remove", "replace")]
    mends = action.fixes_bugs or action.adds == "body"
    return Allowance(
        scope=_scope(action, asking),
        mentions=tuple(mention for clause in clauses for mention in _mentions(clause)),
        topics=_stems(word for clause in asking for word in _content(clause)),
        keeps_all=any(map(_keeps_all, clauses)),
        characters=_says(changing, vocabulary.OF_CHARACTERS),
        bodies=any(map(_asks_for_a_stub, asking)),
        comments=_says(changing, _COMMENTS) or _says(removing, _DOCSTRINGS),
        # Models reword docstrings unasked, and with them the examples that would show them wrong.
        docstring_wording=action.adds == "docstrings"
        or (bool(instructions) and not mends)
        or _says(asking, _DOCSTRINGS),
        # When behavior is meant to change, its examples have to change with it.
        examples=not (mends or same_behavior) or _says(asking, _DOCSTRINGS),
        test_strength=any(map(_weakens_tests, changing)),
        rules="techlead:ignore" in "".join("".join(instructions).split()),
    )


def asks_to_mend(instructions: tuple[str, ...]) -> bool:
    """Whether the user asks for the code to do what its examples say."""
    return bool(_MEND.search("\n".join(instructions)))


def _scope(action: Action, clauses: list[Clause]) -> Scope:
    """The widest that the action or any clause has."""
    scopes = [_scope_of(clause) for clause in clauses]
    changing = [clause for clause in clauses if clause.effect != "add"]
    if action.keeps_behavior or action == REFINE or action.adds == "body":
        scopes.append("rewrite")
    elif action.adds:
        scopes.append("addition")
    elif action.fixes_bugs or not scopes:
        scopes.append("fix")
    if _says(changing, vocabulary.OF_A_FAULT):
        scopes.append("fix")
    if _says(changing, vocabulary.OF_A_REWRITE):
        scopes.append("rewrite")
    return max(scopes, key=get_args(Scope).index)


def _scope_of(clause: Clause) -> Scope:
    if clause.effect == "adjust" and clause.words[-1:] == ["too"]:
        return "addition"
    is_of_the_whole = clause.objects[0][:1] in ([], ["it"], ["this"], ["these"])
    if clause.verb in ("use", "switch") or (clause.verb in _RECASTS and is_of_the_whole):
        return "rewrite"
    is_vague = clause.effect == "adjust" and not _stems(clause.words)
    return _SCOPES.get(None if is_vague else clause.effect, "detail")


def _mentions(clause: Clause) -> Iterator[Mention]:
    match clause.effect:
        case "remove" | "replace" | "rename" | "merge" | "keep" as treatment:
            for words in clause.objects:
                if not vocabulary.OF_THE_TEXT.isdisjoint(word.lower() for word in words):
                    continue
                is_implied = clause.verb == "without"
                yield replace(_mention(treatment, words), is_implied=is_implied)
    if clause.effect not in ("keep", "add") and (clause.effect != "remove" or clause.verb == "NOT"):
        yield from _implied(clause)


def _implied(clause: Clause) -> Iterator[Mention]:
    words = _stems(clause.words)
    for said, kind, names in _IMPLIED:
        if _says([clause], said.split()):
            yield Mention(
                "remove", frozenset([kind]), _stems(names.split()), is_implied=bool(names)
            )
    if _says([clause], ["required", "mandatory"]):
        yield Mention("remove", frozenset(["default"]), words, is_implied=True)
    if clause.verb in ("allow", "accept", "permit"):
        yield Mention("remove", frozenset(["guard", "condition"]), words, is_implied=True)
    if _says([clause], vocabulary.OF_NAMING):
        yield Mention("rename")


def _mention(treatment: Treatment, words: list[str]) -> Mention:
    kinds: set[CodeKind] = set()
    describing: list[str] = []
    nouns: list[str] = []
    is_plural, is_head = False, True
    for word in words:
        plain = word.lower()
        # In `the check for empty items`, only the first noun says what kind of code it is.
        is_head &= not (nouns and plain in ("for", "of", "that", "which", "about"))
        forms = (plain, plain[:-1], plain[:-2], f"{plain[:-3]}y") if plain[-1] == "s" else (plain,)
        noun = next((form for form in forms if form in vocabulary.KINDS), None)
        if noun and is_head:
            kinds.update(vocabulary.KINDS[noun])
            nouns.append(word)
            is_plural |= noun != plain or noun in ("validation", "except", "async", "await")
        elif plain not in vocabulary.UNUSED:
            kinds.update(["decorator"] if word.lstrip("`").startswith("@") else [])
            describing += [word, *vocabulary.RELATED.get(plain, "").split()]
    plain_words = {word.lower() for word in words}
    return Mention(
        treatment,
        frozenset(kinds),
        _stems(describing),
        _stems(nouns),
        only_unused=not plain_words.isdisjoint(vocabulary.UNUSED),
        only_one=bool(kinds) and not is_plural and plain_words.isdisjoint(["every", "all", "any"]),
    )


def _content(clause: Clause) -> list[str]:
    """A verb such as `log` or `cache` says what the request is about, and `fix` does not."""
    return [clause.verb, *clause.words] if clause.effect in ("add", "adjust") else clause.words


def _stems(words: Iterable[str]) -> frozenset[str]:
    names = (name for word in words for name in re.findall(r"\w+", word.removesuffix("'s")))
    return frozenset(stem(name) for name in names if name.lower() not in vocabulary.FILLER)


def _says(clauses: Iterable[Clause], words: Iterable[str]) -> bool:
    said = {word.lower().strip("`@") for clause in clauses for word in (clause.verb, *clause.words)}
    return not said.isdisjoint(words)


def _keeps_all(clause: Clause) -> bool:
    is_general = vocabulary.FILLER.issuperset(word.lower() for word in clause.objects[0])
    forbids_removal = vocabulary.VERBS.get(clause.verb) == "remove"
    return (
        clause.effect == "keep"
        and is_general
        and (forbids_removal or _says([clause], ["everything"]))
    )


def _asks_for_a_stub(clause: Clause) -> bool:
    """`replace it with a stub` does, and `replace the stub` does not."""
    words = [word.lower().strip("`@").rpartition(".")[2] for word in (clause.verb, *clause.words)]
    is_old = clause.effect in ("remove", "fix") or clause.verb == "implement"
    return not is_old and any(
        word in vocabulary.OF_A_STUB and before not in ("the", "this", "these")
        for before, word in zip(("", *words), words, strict=False)
    )


def _weakens_tests(clause: Clause) -> bool:
    if clause.verb in ("xfail", "parametrize", "parameterize"):
        return True
    objects = {word.lower() for words in clause.objects for word in words}
    is_of_tests = any(word in _TESTS or word.startswith("test_") for word in objects)
    if clause.verb in ("skip", "disable") or clause.effect == "merge":
        return is_of_tests or objects <= vocabulary.FILLER
    return clause.effect == "remove" and not objects.isdisjoint(_TESTS)
