"""Telling from a model's prose whether its next block corrects its last."""

import re

_RETRACTION = re.compile(
    r"""
      (?:^|[.!?,]\s+|\b(?:but|oh|no|hmm+)\s+)\W*wait\s*[,.!:\u2013\u2014-]
    | \b(?:oops|whoops|scratch\ that|on\ second\ thought|my\ (?:mistake|bad|apologies))\b
    | \bI(?:\ just)?\ (?:made\ an?\ (?:mistake|error|typo)|forgot|missed|misread|was\ wrong)\b
    | \b(?:that|the\ above|my\ (?:code|answer))(?:['\u2019]s|\ is|\ was)
      (?:\ (?:wrong|incorrect)|(?:n['\u2019]t|\ not)\ (?:quite\ )?(?:right|correct))\b
    | \blet\ me\ (?:fix|correct|redo|try\ again)\b
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_INTRODUCES_A_CORRECTION = re.compile(
    r"""
      \b(?:corrected|correction|I\ meant)\b
    | \b(?:correct|fixed|final|revised)\ (?:version|code|answer|function|method|class|one)\b
    | ^\W*(?:fixed|sorry|actually)\b
    """,
    re.VERBOSE | re.IGNORECASE,
)
_INTRODUCES_SOMETHING_ELSE = re.compile(
    r"""
      \b(?:alternative(?:ly)?|another\ (?:way|option|approach)|optionally)\b
    | \byou\ (?:can|could)\ also\b
    | \bif\ you(?:['\u2019]d|\ would)?\ (?:prefer|want|need|like|rather)\b
    | \b(?:usage|examples?|output|(?:to|can)\ (?:use|call|test|try|check|verify|run))\b
    | ^\W*(?:or|using|calling|testing|(?:use|call|test|try)\ (?:it|the))\b
    """,
    re.VERBOSE | re.IGNORECASE,
)
_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?])\s+|\n")
_FIRST_WORD = re.compile(r"\s*(?:([a-z]+)[^a-z]|[^a-z\s])", re.IGNORECASE)
_WORDS_OF_DOUBT = frozenset(
    {"wait", "oops", "whoops", "sorry", "actually", "hmm", "oh", "no", "correction", "corrected"}
)


def announces_a_correction(prose: str) -> bool:
    """Whether the block after `prose` is a correction, and not an alternative or an example."""
    sentences = [piece for piece in _BETWEEN_SENTENCES.split(prose) if re.search(r"\w", piece)]
    if not sentences or _INTRODUCES_SOMETHING_ELSE.search(sentences[-1]):
        return False
    return bool(_RETRACTION.search(prose) or _INTRODUCES_A_CORRECTION.search(sentences[-1]))


def may_open_a_correction(prose: str) -> bool:
    """Whether the first word of `prose` is one of doubt, or is not complete yet."""
    match = _FIRST_WORD.match(prose)
    return match is None or (match[1] or "").lower() in _WORDS_OF_DOUBT
