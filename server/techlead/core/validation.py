"""Checking settings and other outside data, with errors that name the key and the remedy."""

import tomllib
import typing
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from techlead.core.errors import InputError, suggestion


class StrictModel(BaseModel):
    """A model that refuses keys it does not know, so that a typo cannot pass unnoticed."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class WrongKeyError(InputError):
    def __init__(self, message: str, keys: tuple[int | str, ...]) -> None:
        super().__init__(message)
        self.keys = keys
        """The path to the wrong key, through tables and lists."""


Model = TypeVar("Model", bound=BaseModel)


def validate(model: type[Model], data: object, source: str) -> Model:
    """Parse `data`, which came from `source`, or raise an InputError about its first fault."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        # A misspelt key also makes the right one go missing; the misspelling is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    key = ".".join(str(part) for part in fault["loc"])
    if fault["type"] == "extra_forbidden":
        known = _keys_at(model, fault["loc"][:-1])
        remedy = suggestion(str(fault["loc"][-1]), known)
        raise WrongKeyError(f"Unknown key `{key}` in {source}: {remedy}", fault["loc"])
    problem = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "model_type":
        problem = "input should be a table of keys and values"
    subject = f"`{key}`" if key else "value"
    message = f"Wrong {subject} in {source}: {problem[0].lower()}{problem[1:]}."
    raise WrongKeyError(message, fault["loc"])


def _keys_at(model: type[BaseModel], location: tuple[int | str, ...]) -> list[str]:
    for part in location:
        if isinstance(part, str):
            annotation = model.model_fields[part].annotation
            model = next(
                kind
                for kind in (annotation, *typing.get_args(annotation))
                if isinstance(kind, type) and issubclass(kind, BaseModel)
            )
    return list(model.model_fields)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_bytes().decode("utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}): check the file.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML ({error}): correct that line.") from error
