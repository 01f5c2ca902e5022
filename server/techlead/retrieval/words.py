"""Code and questions as the words that FTS5 matches. It splits at underscores, and stems."""

import re

_CAMEL_CASE_BOUNDARY = re.compile(r"([A-Z])(?:(?<=[a-z0-9].)|(?<=[A-Z].)(?=[a-z]{2}))")
_IDENTIFIER = re.compile(r"\w+(?:\.\w+)*")
_WORD = re.compile(r"[^\W_]+")
_MOST_TERMS = 40
_STOP_LIST = """a about an and any are as at be been but by can could did do does for from had has
    have how i if in into is it its me my of on or our s should so t than that the their them then
    there these this those to us was we were what when where which who why will with would you
    your"""
_STOP_WORDS = frozenset(_STOP_LIST.split())


def spaced(text: str) -> str:
    """Split camel case: `HTTPAdapter` becomes `HTTP Adapter`."""
    return _CAMEL_CASE_BOUNDARY.sub(r" \1", text)


def name_words(name: str) -> str:
    """A name both split and whole, since people also type `httpadapter`."""
    return f"{spaced(name)} {name}"


def terms_of(query: str) -> list[str]:
    """Split a query into FTS5 terms, quoted so that none is syntax. A name is also a phrase."""
    terms = []
    for identifier in _IDENTIFIER.findall(query):
        words = _WORD.findall(spaced(identifier).lower())
        terms += [" ".join(words), *words] if words else []
    keywords = [term for term in terms if term not in _STOP_WORDS] or terms
    return [f'"{term}"' for term in dict.fromkeys(keywords)][:_MOST_TERMS]
