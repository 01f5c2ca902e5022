"""From the user's model setting to a GGUF file on disk, downloading it if need be."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from techlead.core.child import Child
from techlead.core.errors import InputError, ModelError, suggestion
from techlead.core.host import Host, Notice, Progress
from techlead.llm.embedded.catalog import CATALOG, DEFAULT, FALLBACK, CatalogModel


@dataclass(frozen=True)
class ModelFile:
    name: str
    path: Path


class _RefusedError(ModelError):
    def __init__(self, model: CatalogModel, answer: str) -> None:
        self.fact = f"The model hub refused {model.name} ({answer})"
        super().__init__(
            f"{self.fact}: set the model to another name or to a GGUF file, or use an endpoint."
        )


def catalog_model(setting: str | None) -> CatalogModel | None:
    """What `setting` stands for as the cache is now, or None if it is not a catalog name."""
    if setting is not None:
        return CATALOG.get(setting.lower())
    fallen_back = not _exists(DEFAULT.path) and _exists(_refusal_mark()) and _exists(FALLBACK.path)
    return FALLBACK if fallen_back else DEFAULT


def path_of(setting: str | None) -> Path | None:
    """The file that `setting` stands for, or None if it has yet to be downloaded."""
    if model := catalog_model(setting):
        return model.path if _exists(model.path) else None
    return _own_file(setting or "").path


async def obtain(setting: str | None, host: Host) -> ModelFile:
    model = catalog_model(setting)
    if model is None:
        return _own_file(setting or "")
    try:
        await _fetch(model, host)
    except _RefusedError as refusal:
        if setting is not None:
            raise
        message = (
            f"{refusal.fact}, so Tech Lead uses the weaker {FALLBACK.name} from now on. "
            f"Set the model to `{DEFAULT.name}` to try it again."
        )
        host.emit(Notice(message, warning=True))
        model = FALLBACK
        await _fetch(model, host)
        # Without the mark, the next run merely asks the hub again.
        with suppress(OSError):
            _refusal_mark().touch()
    return ModelFile(model.name, model.path)


def _refusal_mark() -> Path:
    return DEFAULT.path.with_suffix(".refused")


def _exists(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False


def _own_file(setting: str) -> ModelFile:
    try:
        path = Path(setting).expanduser().absolute()
    except RuntimeError:
        path = Path(setting).absolute()
    if not _exists(path):
        if setting.lower().endswith(".gguf") or Path(setting).name != setting:
            raise InputError(
                f"There is no model file at {path}: give the path of a GGUF file, "
                "or set the base URL if this model is at an endpoint."
            )
        raise InputError(
            f"No base URL is set, and `{setting}` is not an embedded model or a GGUF file: "
            f"{suggestion(setting, CATALOG)}"
        )
    try:
        with path.open("rb") as stream:
            is_gguf = stream.read(4) == b"GGUF"
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}): check the file.") from error
    if not is_gguf:
        raise InputError(f"{path} is not a GGUF file: set the model to one that is.")
    return ModelFile(path.name, path)


async def _fetch(model: CatalogModel, host: Host) -> None:
    if _exists(model.path):
        return
    host.emit(Progress(f"Looking up {model.name}"))
    child = await Child.start(
        f"{__package__}.fetch_process", {"name": model.name, "path": str(model.path)}
    )
    try:
        while report := await child.next_report():
            match report["kind"]:
                case "notice":
                    host.emit(Notice(report["message"]))
                case "progress":
                    host.emit(Progress(report["message"], report["fraction"]))
                case "refused":
                    raise _RefusedError(model, report["message"])
                case "failed":
                    raise ModelError(report["message"])
                case "done":
                    return
        raise ModelError(
            f"Preparing {model.name} failed ({await child.cause_of_death()}): "
            "free some memory and try again, or set the model to a GGUF file."
        )
    finally:
        await child.stop()
