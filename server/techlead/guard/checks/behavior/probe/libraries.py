"""Objects of well-known libraries as plain data: what their users see of them."""

from __future__ import annotations

import io
import re
from typing import Any

_ROWS = 200


def plain_form(value: Any) -> tuple[str, Any] | None:
    """The name of what `value` is, and its content. None if there is no such form for it.

    With no name, it is as good as its content.
    """
    kind = type(value)
    for base in kind.__mro__:
        form = _FORMS.get((str(base.__module__).partition(".")[0], base.__name__))
        if form is not None:
            content = form(value)
            return ("" if base.__name__ in _NAMELESS else kind.__name__), content
    if hasattr(kind, "__mapper__"):
        columns = kind.__mapper__.column_attrs.keys()
        return kind.__name__, {name: getattr(value, name) for name in columns}
    return None


def is_opaque(value: Any) -> bool:
    """Whether `value` keeps its state where only its own library can read and restore it."""
    kind = type(value)
    bases = {(str(base.__module__).partition(".")[0], base.__name__) for base in kind.__mro__}
    return hasattr(kind, "__mapper__") or bool(bases & _OPAQUE)


def _cells(values: Any) -> list[Any]:
    """The cells of a column, with one spelling for a missing value."""
    cells: list[Any] = values.tolist()
    if type(values).__name__ == "MultiIndex":
        return cells
    return [None if is_missing else cell for cell, is_missing in zip(cells, values.isna())]


def _frame(frame: Any) -> Any:
    return {
        "columns": frame.columns.tolist(),
        "index": _cells(frame.index),
        **{f"{name}": _cells(column) for name, column in frame.items()},
    }


def _expression(clause: Any) -> str:
    try:
        return str(clause.compile(compile_kwargs={"literal_binds": True}))
    except Exception:
        return str(clause)


def _django_response(response: Any) -> Any:
    is_ready = getattr(response, "is_rendered", True) and not response.streaming
    return {
        "status_code": response.status_code,
        "headers": dict(response.items()),
        "content": response.content if is_ready else getattr(response, "data", None),
    }


def _django_model(instance: Any) -> Any:
    return {
        field.attname: getattr(instance, field.attname) for field in instance._meta.concrete_fields
    }


def _element(element: Any) -> Any:
    return [element.tag, dict(element.attrib), element.text, list(element), element.tail]


def _buffer(stream: io.StringIO) -> Any:
    return "closed" if stream.closed else stream.getvalue()


def _match(match: re.Match[str]) -> Any:
    return [match.span(), match[0], *match.groups()]


_OPAQUE = {("numpy", "ndarray"), ("pandas", "NDFrame"), ("django", "Model")}
_NAMELESS = ("generic", "Row")
_FORMS: dict[tuple[str, str], Any] = {
    ("numpy", "ndarray"): lambda array: array.tolist(),
    ("numpy", "generic"): lambda scalar: scalar.item(),
    ("pandas", "DataFrame"): _frame,
    ("pandas", "Series"): lambda series: list(zip(_cells(series.index), _cells(series))),
    ("pandas", "Index"): _cells,
    ("django", "Model"): _django_model,
    ("django", "QuerySet"): lambda rows: list(rows[:_ROWS]),
    ("django", "HttpResponseBase"): _django_response,
    ("django", "Promise"): str,
    ("sqlalchemy", "Session"): lambda _: None,
    ("sqlalchemy", "Query"): lambda query: query.all() if query.session else str(query),
    ("sqlalchemy", "Row"): tuple,
    ("sqlalchemy", "ClauseElement"): _expression,
    ("sqlalchemy", "QueryableAttribute"): str,
    ("sqlite3", "Row"): dict,
    ("pydantic", "BaseModel"): dict,
    ("starlette", "Response"): lambda r: [r.status_code, r.raw_headers, getattr(r, "body", None)],
    ("werkzeug", "Response"): lambda r: [r.status, list(r.headers), r.is_sequence and r.data],
    ("requests", "Response"): lambda r: [r.status_code, r.content],
    ("xml", "Element"): _element,
    ("_io", "StringIO"): _buffer,
    ("_io", "BytesIO"): _buffer,
    ("re", "Match"): _match,
    ("re", "Pattern"): lambda pattern: [pattern.pattern, pattern.flags],
    ("unittest", "NonCallableMock"): lambda mock: mock._extract_mock_name(),
    ("logging", "Logger"): lambda logger: logger.name,
}
