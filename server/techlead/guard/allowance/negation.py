"""Whether words such as `don't`, `stop` and `without` ask for code to go, or for a guard."""

from collections.abc import Sequence
from itertools import pairwise

from techlead.guard.allowance import vocabulary

_CONDITIONS = frozenset(["when", "whenever", "if", "unless", "while", "until", "without"])
_BOUNDS = _CONDITIONS | {"than", "twice", "again", "before", "after", "during", "except", "for"}
_BOUNDS |= {"over", "above", "below", "beyond", "past", "outside"}
_BOUNDS |= {"whose", "who", "that", "which", "where", "with"}
_LIMITING_VERBS = frozenset(["allow", "let", "accept", "permit", "exceed", "go", "get", "see"])
_TAKE_A_PREPOSITION = frozenset(["check", "test", "wait", "look", "ask", "deal", "bother"])
_OPENS = frozenset(["the", "it", "it's", "we", "this", "that's", "they", "since", "because"])
_OF_THE_EDIT = frozenset(["you", "possible", "needed", "necessary", "safe", "used", "unused"])
_THE_WHOLE = frozenset(["it", "this", "that", "them", "these", "same", "work", "works", "but"])


def is_bounded(words: Sequence[str]) -> bool:
    """Whether a negated verb and its words forbid only some cases: `commit when it is zero`."""
    verb, *rest = words or [""]
    rest = rest[1:] if verb.removesuffix("ing") in _TAKE_A_PREPOSITION else rest
    # In `don't commit, the caller does that`, a reason follows the comma.
    reasons = (at for at, pair in enumerate(pairwise(rest)) if pair[0] == "," and pair[1] in _OPENS)
    rest = rest[: next(reasons, len(rest))]
    return verb in _LIMITING_VERBS or not _BOUNDS.isdisjoint(rest)


def condition_in(words: Sequence[str], *, opens_the_sentence: bool) -> list[str]:
    """The words that limit what follows them to some cases: `if it is zero`, or `for guests`."""
    if opens_the_sentence and words and words[0] in ("for", "on", "after", "during"):
        return ["when", *words[1:]]
    starts = (at for at, word in enumerate(words) if word in _CONDITIONS - {"without"})
    return list(words[next(starts, len(words)) :])


def is_of_run_time(verb: str, words: Sequence[str]) -> bool:
    """Whether a verb of removal says what the code is to do: `delete the file if it is empty`."""
    if verb == "stop" and words and not words[0].endswith("ing"):
        # `stop locked orders from being refunded`, but not `stop the logging`.
        return any(word.endswith("ing") for word in words[2:]) or is_bounded(words)
    if verb == "stop":
        return is_bounded(words)
    end = next((index for index, word in enumerate(words) if word in _CONDITIONS), len(words))
    if any(map(_is_of_code, words[:end])):
        return False
    if verb == "strip" or (verb == "disable" and "for" in words):
        return not vocabulary.FILLER.issuperset(words)
    return end < len(words) and _OF_THE_EDIT.isdisjoint(words[end:])


def is_a_class_of_things(subject: Sequence[str]) -> bool:
    """Whether what `should not` is said of is data, such as `locked orders`, and not code."""
    words = [word for word in subject if word not in vocabulary.FILLER and word != ","]
    if not words or any(map(_is_of_code, words)):
        return False
    return len(words) > 1 or words[0].endswith("s") or subject[0] in ("a", "an")


def says_how(verb: str, before: Sequence[str], after: str) -> bool:
    """Whether `without` says how to work, and not which things: `users without a name`."""
    if verb in ("not", "stop"):
        return False
    if not before or before[-1] in _THE_WHOLE or verb in vocabulary.OF_ALLOWING:
        return True
    if vocabulary.VERBS.get(verb) in ("rewrite", "merge") or after == "using":
        return True
    is_of_cases = not _BOUNDS.isdisjoint(before) or before[-1].endswith("s")
    return not is_of_cases and ((bool(verb) and after == "the") or after.endswith("ing"))


def _is_of_code(word: str) -> bool:
    known = (vocabulary.KINDS, vocabulary.RELATED, vocabulary.OF_THE_TEXT, vocabulary.UNUSED)
    is_listed = any(word in words or word.removesuffix("s") in words for words in known)
    return is_listed or word in ("code", "out", "print", "prints") or word.startswith(("@", "`"))
