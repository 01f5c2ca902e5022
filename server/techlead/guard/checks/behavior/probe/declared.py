"""What the loaded code declares: class attributes, bases, members, fields, routes, decorators.

Frameworks act on these, so no call to the module need show a change in them.
"""

from __future__ import annotations

import contextlib
import dataclasses
import enum
import functools
import inspect
import typing
from typing import Any, Iterator

from .snapshot import Snapshotter

_SETTINGS = ("Meta", "Config")
_NO_INTEREST = ("object", "Generic", "Protocol", "ReprEnum")
_FIELD_OPTIONS = (
    "default",
    "alias",
    "validation_alias",
    "serialization_alias",
    "exclude",
    "frozen",
)
_COLUMN_OPTIONS = ("nullable", "primary_key", "unique", "index")


def read_declarations(
    module: Any, orders: dict[str, Any], snapshotter: Snapshotter
) -> dict[str, Any]:
    """Each thing that is declared, as the name that it belongs to and its value, by its title."""
    found = {}
    declarations = orders["declarations"]
    for name, attributes in declarations["classes"].items():
        with contextlib.suppress(Exception):
            kind = functools.reduce(getattr, name.split("."), module)
            for title, owner, value in list(_of_class(name, kind, attributes)):
                found[title] = owner, snapshotter.take(value)
    for name, decorators in declarations["decorators"][orders["index"]].items():
        taken = [[callee, _arguments(callee, given, module)] for callee, given in decorators]
        found[f"the decorators of {name}"] = name, snapshotter.take(taken)
    for name, value in list(vars(module).items()) if declarations["has_routes"] else ():
        with contextlib.suppress(Exception):
            if routes := _routes(value):
                found[f"the routes of {name}"] = name, snapshotter.take(routes)
    return found


def _of_class(name: str, kind: Any, attributes: list[str]) -> Iterator[tuple[str, str, Any]]:
    bases = [base.__name__ for base in kind.__mro__[1:]]
    yield f"the bases of {name}", name, [b for b in bases if b not in _NO_INTEREST and b[0] != "_"]
    fields = _fields(kind)
    if fields is not None:
        yield f"the fields of {name}", name, fields
    if options := _options(kind):
        yield f"the options of {name}", name, options
    for attribute in attributes:
        value = inspect.getattr_static(kind, attribute, _options)
        if attribute in (fields or ()):
            yield f"{name}.{attribute}", f"{name}.{attribute}", "a field"
        elif value is not _options or kind.__name__ in _SETTINGS:
            value = None if value is _options else value
            yield f"{name}.{attribute}", f"{name}.{attribute}", _described(value)


def _fields(kind: Any) -> dict[str, Any] | None:
    """The members of an enum, or the fields of a model or a data class. None for other classes."""
    if issubclass(kind, enum.Enum):
        return {
            name: {"value": member.value, "str()": str(member), "format()": format(member)}
            for name, member in kind.__members__.items()
        }
    if hasattr(kind, "__mapper__"):
        links = kind.__mapper__.relationships.items()
        return {
            **{name: _column(column) for name, column in kind.__mapper__.columns.items()},
            **{
                name: [set(r.cascade), r.uselist, list(map(str, r.order_by or ()))]
                for name, r in links
            },
        }
    if hasattr(getattr(kind, "_meta", None), "concrete_fields"):
        return {f.name: _described(f) for f in (*kind._meta.fields, *kind._meta.many_to_many)}
    if hasattr(kind, "__pydantic_decorators__") and hasattr(kind, "model_fields"):
        return {name: _model_field(field) for name, field in kind.model_fields.items()}
    if dataclasses.is_dataclass(kind):
        return {field.name: _data_field(field) for field in dataclasses.fields(kind)}
    if hasattr(kind, "__attrs_attrs__"):
        return {field.name: _data_field(field) for field in kind.__attrs_attrs__}
    if issubclass(kind, tuple) and hasattr(kind, "_field_defaults"):
        return {name: kind._field_defaults.get(name, "required") for name in kind._fields}
    declared = getattr(kind, "_declared_fields", None) or getattr(kind, "declared_fields", None)
    return declared and dict(declared)


def _options(kind: Any) -> dict[str, Any]:
    options: dict[str, Any] = {}
    if hasattr(kind, "__pydantic_decorators__"):
        options.update(getattr(kind, "model_config", {}))
        for purpose in ("field_validators", "model_validators", "field_serializers"):
            hooks = getattr(kind.__pydantic_decorators__, purpose).values()
            fields = {(f, h.info.mode) for h in hooks for f in getattr(h.info, "fields", ("",))}
            options[purpose] = sorted(fields)
    elif dataclasses.is_dataclass(kind):
        parameters = kind.__dataclass_params__  # type: ignore[union-attr]
        options = {name: getattr(parameters, name) for name in ("eq", "order", "frozen")}
        options["order of fields"] = [field.name for field in dataclasses.fields(kind)]
    elif hasattr(getattr(kind, "_meta", None), "original_attrs"):
        options = {name: _described(value) for name, value in kind._meta.original_attrs.items()}
    elif hasattr(kind, "__table__"):
        rules = (*kind.__table__.constraints, *kind.__table__.indexes)
        options["constraints"] = sorted(
            f"{type(rule).__name__}({', '.join(rule.columns.keys())}{getattr(rule, 'sqltext', '')})"
            for rule in rules
        )
    return options


def _column(column: Any) -> dict[str, Any]:
    defaults = ("default", "server_default", "onupdate")
    return {
        "type": repr(column.type),
        **{option: bool(getattr(column, option)) for option in _COLUMN_OPTIONS},
        **{
            option: _made(getattr(getattr(column, option), "arg", None), None)
            for option in defaults
        },
        "references": sorted(
            (key.target_fullname, str(key.ondelete)) for key in column.foreign_keys
        ),
    }


def _model_field(field: Any) -> dict[str, Any]:
    kinds = (
        typing.get_args(field.annotation)
        if "Union" in str(typing.get_origin(field.annotation))
        else ()
    )
    names = (str(kind).replace("typing.", "").lower() for kind in kinds or (field.annotation,))
    options = {option: getattr(field, option, None) for option in _FIELD_OPTIONS}
    if field.default_factory:
        options["default"] = _made(field.default_factory)
    return {"type": sorted(names), "limits": sorted(map(repr, field.metadata)), **options}


def _data_field(field: Any) -> dict[str, Any]:
    factory = getattr(field, "default_factory", None) or getattr(field.default, "factory", None)
    is_made = callable(factory)
    is_required = not is_made and type(field.default).__name__ in ("_MISSING_TYPE", "_Nothing")
    default = _made(factory) if is_made else "required" if is_required else field.default
    return {"default": default, "init": field.init, "compare": getattr(field, "compare", None)}


def _made(factory: Any, *given: Any) -> Any:
    """What a default's factory gives, since its name says little."""
    with contextlib.suppress(Exception):
        made = factory(*given)
        # A container is the same whenever it is made. A time or an identifier is not.
        return made if isinstance(made, (list, dict, set)) else ["made by a call", made]
    return factory


def _described(value: Any) -> Any:
    """`value`, or for Django's fields and validators, the arguments that would make it again."""
    if isinstance(value, (list, tuple)) and not hasattr(value, "_fields"):
        return list(map(_described, value))
    if isinstance(value, type) or not hasattr(type(value), "deconstruct"):
        return value
    *_, path, given, named = value.deconstruct()
    return {"type": path, **dict(enumerate(given)), **{k: _described(v) for k, v in named.items()}}


def _arguments(callee: str, given: str | None, module: Any) -> Any:
    """A decorator's arguments by name, without those that only repeat a default."""
    if given is None:
        return {}
    try:
        values, named = eval(f"(lambda *a, **k: (a, k))({given})", dict(vars(module)))
    except Exception:
        return {"arguments": given}
    with contextlib.suppress(Exception):
        signature = inspect.signature(eval(callee, dict(vars(module))))
        bound = signature.bind(*values, **named).arguments.items()
        return {
            name: value for name, value in bound if value is not signature.parameters[name].default
        }
    return {**dict(enumerate(values)), **named}


def _routes(application: Any) -> dict[str, Any]:
    library = type(application).__module__.partition(".")[0]
    if library == "flask":
        rules = application.url_map.iter_rules()
        return {f"{method} {rule}": rule.endpoint for rule in rules for method in rule.methods}
    routes = application.routes if library in ("fastapi", "starlette") else ()
    return {
        f"{method} {route.path}": _endpoint(route)
        for route in routes
        for method in sorted(getattr(route, "methods", None) or ())
    }


def _endpoint(route: Any) -> dict[str, Any]:
    needs = [route.dependant] if hasattr(route, "dependant") else []
    for need in needs:
        needs += need.dependencies
    return {
        "status_code": getattr(route, "status_code", None) or 200,
        "response_model": str(getattr(route, "response_model", None)),
        "dependencies": {getattr(need.call, "__name__", "") for need in needs[1:]},
        "parameters": {
            parameter.alias: _model_field(parameter.field_info)
            for need in needs
            for parameter in (*need.query_params, *need.header_params)
        },
    }
