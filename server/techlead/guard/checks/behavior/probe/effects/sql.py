"""SQL statements in one spelling, whatever their layout, case and style of parameters."""

from __future__ import annotations

import re
from typing import Any

_TOKEN = re.compile(r"""'(?:[^']|'')*'|%\(\w+\)s|%s|(?<!:):\w+|\?\d*|\$\d+|[\w.*"]+|[<>!=]+|\S""")
_KEYWORDS = re.compile(
    r"select|insert|update|delete|from|where|into|values|set|and|or|not|in|is|null|order|group|by"
    r"|limit|join|left|on|as|asc|desc|like|between|with|having|distinct"
)
_STATEMENT = re.compile(r"\s*(select|insert|update|delete|replace|create|drop|alter|with)\s", re.I)


def statements_of(method: str, given: tuple[Any, ...], named: dict[str, Any]) -> list[str]:
    """The statements that a call to a connection or a cursor sends. Empty for any other call."""
    if method not in ("execute", "executemany") or not given:
        return []
    text = vars(given[0])["text"] if type(given[0]).__name__ == "TextClause" else given[0]
    if not (isinstance(text, str) and _STATEMENT.match(text)):
        return []
    parameters = (*given[1:], *named.values(), ())[0]
    if len(given) > 2 or not hasattr(parameters, "__iter__") or isinstance(parameters, str):
        parameters = given[1:]
    return [spell(text, row) for row in (parameters if method == "executemany" else [parameters])]


def spell(text: str, parameters: Any = ()) -> str:
    """`text` with its parameters in it. They are marked, since pasting a value in is not safe."""
    by_name = parameters if isinstance(parameters, dict) else {}
    in_order = list(() if by_name else parameters)
    waiting, words = iter(in_order), []
    for token in _TOKEN.findall(text.strip().rstrip(";")):
        name = token.strip("%():") if token[0] == ":" else token[2:-2]
        if token in ("?", "%s"):
            token = f"{{{next(waiting, '?')!r}}}"
        elif re.fullmatch(r"[?$]\d+", token) and 0 < int(token[1:]) <= len(in_order):
            token = f"{{{in_order[int(token[1:]) - 1]!r}}}"
        elif token[0] in ":%" and name in by_name:
            token = f"{{{by_name[name]!r}}}"
        elif token[0] != "'":
            token = token.upper() if _KEYWORDS.fullmatch(token.lower()) else token.lower()
        if token not in ("ASC", "inner"):  # They are the defaults.
            words.append("!=" if token == "<>" else token)
    return " ".join(words).replace(" ,", ",").replace("( ", "(").replace(" )", ")")


def is_query(statement: str) -> bool:
    return statement.startswith("SELECT")
