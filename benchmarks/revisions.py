"""Tech Lead as an earlier commit had it, to measure beside today's."""

import io
import subprocess
import tarfile
import tempfile
from pathlib import Path

from benchmarks.endpoints import SAVED


def server_of(revision: str) -> Path:
    """The folder to put on PYTHONPATH to run a commit's server. It is unpacked on first use.

    Name the commit by its hash: the folder would not follow a branch that moves.
    """
    folder = SAVED.resolve() / "revisions" / revision
    if not folder.exists():
        archive = subprocess.run(
            ["git", "archive", revision, "server"],
            cwd=Path(__file__).parents[1],
            stdout=subprocess.PIPE,
            check=True,
        ).stdout
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            with tarfile.open(fileobj=io.BytesIO(archive)) as files:
                files.extractall(Path(scratch, "unpacked"), filter="data")
            Path(scratch, "unpacked").rename(folder)
    return folder / "server"
