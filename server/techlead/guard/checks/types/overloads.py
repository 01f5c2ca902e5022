"""Whether a call could fit any overload, whatever the types of its arguments."""

import ast
import re
from inspect import Parameter, Signature

_OVERLOAD = re.compile(r"^info:   ([\[(].*)$", re.M)
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_INNERMOST = re.compile(r"\[[^\[\]()]*\]|\([^\[\]()]*\)")


def fits_no_overload(call: ast.Call, message: str, notes: str) -> bool:
    """Whether the number or names of the arguments rule out every overload.

    It reads ty's `no-matching-overload`, which lists the overloads but not why they failed.
    """
    overloads = _OVERLOAD.findall(notes)
    if not overloads or re.search(r"omitted \d+ overload", notes):
        return False
    keywords = dict.fromkeys(keyword.arg for keyword in call.keywords if keyword.arg)
    for overload in overloads:
        try:
            signature = Signature(_parameters(overload))
        except ValueError:
            return False
        takes_self = next(iter(signature.parameters), "") in ("self", "cls")
        # Where ty does not say whether the first parameter is bound, either reading will do.
        implied = ((1,) if "bound method" in message else (0, 1)) if takes_self else (0,)
        for count in implied:
            try:
                signature.bind(*[None] * (len(call.args) + count), **keywords)
            except TypeError:
                continue
            return False
    return True


def _parameters(overload: str) -> list[Parameter]:
    text = _STRING.sub("", overload)
    while (flatter := re.sub(r"\[[^\[\]]*\]", "", text)) != text:
        text = flatter
    text = text.removeprefix("(")
    while (flatter := _INNERMOST.sub("", text)) != text:
        text = flatter
    parts = [part.strip() for part in text.partition(")")[0].split(",") if part.strip()]
    parameters = []
    for index, part in enumerate(parts):
        name = re.split("[:=]", part.lstrip("*"))[0].strip()
        default = None if "=" in part else Parameter.empty
        if part in ("*", "/"):
            continue
        if part.startswith("**"):
            parameters.append(Parameter(name, Parameter.VAR_KEYWORD))
        elif part.startswith("*"):
            parameters.append(Parameter(name, Parameter.VAR_POSITIONAL))
        elif "/" in parts[index:]:
            parameters.append(Parameter(name, Parameter.POSITIONAL_ONLY, default=default))
        elif any(earlier.startswith("*") for earlier in parts[:index]):
            parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=default))
        else:
            parameters.append(Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=default))
    return parameters
