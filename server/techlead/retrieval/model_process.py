"""The process that downloads and runs the local embedding model. It may be killed at any time."""

import queue
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

from techlead.core.errors import ModelError
from techlead.core.lifeline import Lifeline
from techlead.retrieval.background import lower_priority
from techlead.retrieval.local_model import FILES, NAME, is_downloaded

if TYPE_CHECKING:
    from fastembed import TextEmbedding

_DIMENSIONS = 384


def download(folder: Path) -> None:
    """Download the model's missing files, resuming an earlier download.

    Not fastembed's own download, which a short command would start from nothing each time.
    """
    from techlead.llm.downloads import HUB, Download, DownloadError, staging

    try:
        with staging(partial := folder / "partial"):
            missing = [name for name in FILES if not (folder / Path(name).name).exists()]
            for name, path in Download(NAME, missing, partial).run().items():
                path.replace(folder / name)
    except DownloadError as error:
        raise ModelError(f"it could not be downloaded from {HUB}") from error


def load(folder: Path) -> "TextEmbedding":
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    weights = Path(FILES[-1]).name
    TextEmbedding.add_custom_model(
        NAME, PoolingType.MEAN, True, ModelSource(hf=NAME), _DIMENSIONS, model_file=weights
    )
    try:
        return TextEmbedding(
            NAME, str(folder), threads=1, cuda=False, specific_model_path=str(folder)
        )
    except Exception as error:
        # The libraries raise many types. The next try downloads the files again.
        for name in FILES:
            (folder / Path(name).name).unlink(missing_ok=True)
        raise ModelError("its files were damaged") from error


def serve(lifeline: Lifeline, model: "TextEmbedding") -> None:
    """Answer requests for vectors: urgent ones at once, the rest on a low-priority thread."""
    later: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()

    def answer(request: dict[str, Any]) -> None:
        try:
            # One at a time: padding costs time, and changes a quantized model's results.
            rows = [row.tolist() for row in model.embed(request["texts"], batch_size=1)]
        except Exception as error:
            lifeline.report("failed", message=f"it failed with {type(error).__name__}")
        else:
            lifeline.report("vectors", id=request["id"], rows=rows)

    def answer_later() -> None:
        lower_priority()
        while True:
            answer(later.get())

    threading.Thread(target=answer_later, daemon=True).start()
    lifeline.report("ready")
    while True:
        request = lifeline.receive()
        (answer if request["urgent"] else later.put)(request)


def main() -> None:
    lifeline = Lifeline()
    folder = Path(lifeline.arguments["folder"])
    try:
        if not is_downloaded(folder):
            download(folder)
        serve(lifeline, load(folder))
    except (ModelError, OSError, ImportError) as error:
        lifeline.report("failed", message=str(error))
    lifeline.wait()


if __name__ == "__main__":
    main()
