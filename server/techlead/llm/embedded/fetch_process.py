"""The child process that puts one catalog model into the cache.

It may be killed at any moment. The model's file appears by one rename, the system frees the lock,
and the next run goes on from the part that was downloaded.
"""

import os
import shutil
from pathlib import Path

from techlead.core.errors import ModelError
from techlead.core.lifeline import Lifeline
from techlead.llm.downloads import HUB, Download, DownloadError, Failure, staging, throttled
from techlead.llm.embedded.catalog import CATALOG, DEFAULT, STEP_UP, CatalogModel, Checkpoint

# The size of the converted file as a share of its 16-bit checkpoint, rounded up.
_CONVERTED_SHARE = {"Q4_0": 0.32, "Q8_0": 0.56}
_MESSAGES: dict[Failure, str] = {
    "refused": "{error}",
    "unavailable": "{error} when asked for the embedded model: try again later.",
    "unreachable": "Cannot download the embedded model from {hub} ({error}): "
    "check the network and try again, or set the model to a GGUF file.",
    "offline": "The embedded model is not downloaded yet and HF_HUB_OFFLINE is set: unset it, "
    "or set the model to a GGUF file.",
    "not a hub": "What answered at {hub} is not a model hub: check HF_ENDPOINT and your proxy, "
    "or sign in to the network.",
    "damaged": "{error} arrived damaged from {hub}: try again.",
}


class Fetch:
    def __init__(self, model: CatalogModel, target: Path, lifeline: Lifeline) -> None:
        self._model = model
        self._target = target
        self._staging = target.with_suffix(".partial")
        self._lifeline = lifeline

    def run(self) -> None:
        waiting = f"Waiting for another process to download {self._model.name}"
        with staging(self._staging, lambda: self._progress(waiting, None)):
            if not self._target.exists():
                self._fetch()

    def _fetch(self) -> None:
        model, source = self._model, self._model.source
        download = Download(model.repository, source.filenames, self._staging)
        share = _CONVERTED_SHARE[source.quantization] if isinstance(source, Checkpoint) else 0
        converted = int(download.size * share)
        self._require_space(download.size - download.received + converted)
        self._announce(download.size, download.received, converted)
        message = f"Downloading {model.name} ({_size(download.size)})"
        files = download.run(lambda done: self._progress(message, done))
        result = (
            self._convert(files, source)
            if isinstance(source, Checkpoint)
            else files[source.filename]
        )
        with result.open("rb+") as stream:
            os.fsync(stream.fileno())
        result.replace(self._target)

    def _convert(self, files: dict[str, Path], source: Checkpoint) -> Path:
        from techlead.llm.embedded.conversion import convert

        # gguf finds the tokenizer's files by their usual names. The weights keep their own, so
        # that a kill from here on costs no new download.
        shards = [files[name] for name in source.shards]
        for name in files.keys() - source.shards:
            shutil.copyfile(files[name], self._staging / name)
        output, message = self._staging / "converted.gguf", f"Converting {self._model.name}"
        report = throttled(lambda done: self._progress(message, done))
        convert(source, shards, output, report)
        for shard in shards:
            shard.unlink()
        return output

    def _require_space(self, needed: int) -> None:
        folder = self._target.parent
        if (free := shutil.disk_usage(folder).free) < needed:
            raise ModelError(
                f"{self._model.name} needs {_size(needed)} in {folder}, which has {_size(free)} "
                "free: make room, or set TECHLEAD_HOME to a folder on another disk."
            )

    def _announce(self, total: int, received: int, converted: int) -> None:
        model = self._model
        message = (
            f"Downloading the embedded model {model.name} ({_size(total)}, {model.license}) "
            f"from {HUB} to {self._target.parent}, once."
        )
        if received:
            message += f" {_size(received)} is already there."
        if converted:
            message += f" It takes about {_size(converted)} after conversion."
        if model is DEFAULT:
            message += f" For better answers, more slowly, set the model to `{STEP_UP.name}`."
        self._lifeline.report("notice", message=message)

    def _progress(self, message: str, fraction: float | None) -> None:
        self._lifeline.report("progress", message=message, fraction=fraction)


def _size(count: int) -> str:
    if count >= 1e9:
        return f"{count / 1e9:.1f} GB"
    return f"{count / 1e6:.0f} MB" if count >= 1e6 else f"{count / 1e3:.0f} kB"


def main() -> None:
    lifeline = Lifeline()
    model, target = CATALOG[lifeline.arguments["name"]], Path(lifeline.arguments["path"])
    try:
        Fetch(model, target, lifeline).run()
    except DownloadError as error:
        message = _MESSAGES[error.failure].format(error=error, hub=HUB)
        lifeline.report("refused" if error.failure == "refused" else "failed", message=message)
    except ModelError as error:
        lifeline.report("failed", message=str(error))
    except OSError as error:
        lifeline.report(
            "failed",
            message=f"Cannot write {model.name} to {target.parent} ({error.strerror or error}): "
            "make room there, or set TECHLEAD_HOME to another folder.",
        )
    else:
        lifeline.report("done")
    lifeline.wait()


if __name__ == "__main__":
    main()
