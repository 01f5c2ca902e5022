"""The speech model's folder, downloaded and converted once. Imported only in the child."""

import hashlib
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from techlead.core.errors import InputError, ModelError
from techlead.llm.downloads import HUB, Download, DownloadError, staging
from techlead.voice import conversion

DEFAULT = "openai/whisper-base"
_READY = "model.bin"
_BESIDE_READY = (
    *("config.json", "preprocessor_config.json", "tokenizer.json"),
    *("vocabulary.json", "vocabulary.txt"),
)
"""What faster-whisper reads. A model has only some of them."""
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
Report = Callable[..., None]


def model_folder(name: str, cache: Path, report: Report) -> Path:
    """`name` is a hub name or a folder, of a model for CTranslate2 or for Transformers."""
    folder = Path(name).expanduser()
    if folder.is_absolute() and (folder / _READY).is_file():
        return folder
    if folder.is_absolute() and all((folder / file).is_file() for file in conversion.FILES):
        stamp = f"{folder} {(folder / conversion.WEIGHTS).stat().st_mtime_ns}"
        target = cache / f"{folder.name}-{hashlib.sha256(stamp.encode()).hexdigest()[:12]}"
    elif _HUB_NAME.fullmatch(name):
        target = cache / name.replace("/", "--")
    else:
        raise InputError(
            f"`voice.model` ({name}) is not a Whisper model: give a hub name such as {DEFAULT}, "
            f"or the absolute path of a folder with {_READY} or {conversion.WEIGHTS}."
        )
    with staging(partial := Path(f"{target}.partial")):
        if not target.exists():
            source = folder if folder.is_absolute() else _download(name, partial, report)
            if not (source / _READY).is_file():
                report("progress", message="Converting the speech model")
                conversion.convert(source, source := partial / "converted")
            source.replace(target)
    return target


def _download(name: str, partial: Path, report: Report) -> Path:
    try:
        download = _look_up(name, partial)
        message = f"Downloading the speech model {name} ({download.size / 1e6:.0f} MB)"
        report("notice", message=f"{message} from {HUB} to {partial.parent}, once.")
        files = download.run(lambda done: report("progress", message=message, fraction=done))
    except DownloadError as error:
        if error.failure == "refused":
            raise ModelError(
                f"The speech model {name} cannot be had ({error}): set `voice.model` to another."
            ) from None
        raise ModelError(
            f"The speech model {name} could not be downloaded from {HUB}: check the network "
            "and try again, or set `voice.model` to a folder."
        ) from None
    (source := partial / "source").mkdir()
    for filename, path in files.items():
        shutil.copyfile(path, source / filename)
    return source


def _look_up(name: str, partial: Path) -> Download:
    """The files of a model for Transformers, or else of one for CTranslate2."""
    try:
        return Download(name, conversion.FILES, partial)
    except DownloadError as error:
        if error.failure != "refused":
            raise
    return Download(name, [_READY], partial, optional=_BESIDE_READY)
