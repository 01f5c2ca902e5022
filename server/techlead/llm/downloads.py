"""Downloading a model's files from the hub: resumable, and checked against its checksums.

`hf_hub_download` starts again from nothing after a kill, which hurts with files of this size.
Slow to import, so only for the child processes that fetch a model.
"""

import hashlib
import re
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

import httpx2
from filelock import FileLock, Timeout
from huggingface_hub import (
    constants,
    get_hf_file_metadata,
    get_session,
    hf_hub_url,
    hf_raise_for_status,
)
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError, OfflineModeIsEnabled
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from techlead.core.errors import TechLeadError

HUB = urlsplit(constants.ENDPOINT).netloc.rpartition("@")[2]
# Not the HF_HUB_ETAG_TIMEOUT variable: where that is huge, a silent hub would hang the run.
_SILENCE_SECONDS = 60
_TRIES_WITHOUT_PROGRESS = 3
_REFUSALS = (401, 403, 404, 410, 451)
_SHA256 = re.compile(r"[0-9a-f]{64}")
_SECONDS_BETWEEN_REPORTS = 0.25

Failure = Literal["refused", "unavailable", "unreachable", "offline", "not a hub", "damaged"]
OnProgress = Callable[[float], None]


class DownloadError(Exception):
    """A failed download. The caller words it for the user, since the remedy is the model's own."""

    def __init__(self, failure: Failure, detail: str = "") -> None:
        super().__init__(detail)
        self.failure = failure


@dataclass(frozen=True)
class _File:
    name: str
    url: str
    size: int
    etag: str
    path: Path
    """Named for its version, so that halves of two versions are never joined."""

    @property
    def received(self) -> int:
        return self.path.stat().st_size if self.path.exists() else 0


class Download:
    """Some files of one repository, on their way into a folder that `staging` holds."""

    def __init__(
        self, repository: str, names: Sequence[str], folder: Path, *, optional: Sequence[str] = ()
    ) -> None:
        """Look the files up, and drop whatever in `folder` is not a part of them."""
        self._files = []
        for name in (*names, *optional):
            try:
                self._files.append(_look_up(repository, name, folder))
            except DownloadError as error:
                if error.failure != "refused" or name not in optional:
                    raise
        self.size = sum(file.size for file in self._files)
        for path in set(folder.iterdir()) - {file.path for file in self._files}:
            (shutil.rmtree if path.is_dir() else Path.unlink)(path)

    @property
    def received(self) -> int:
        return sum(file.received for file in self._files)

    def run(self, on_progress: OnProgress = lambda fraction: None) -> dict[str, Path]:
        """Complete the files, and return their paths by name, less any folder in the name."""
        report = throttled(on_progress)
        for file in self._files:
            _complete(file, lambda: report(self.received / self.size))
        return {file.name: file.path for file in self._files}


@contextmanager
def staging(folder: Path, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Hold a folder in which to download and convert, for one process at a time.

    It is removed at the end. After a kill or a failed download it stays, for the next run.
    """
    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.with_suffix(".lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        on_wait()
        lock.acquire()
    # After a full disk or a checkpoint that will not convert, keeping gigabytes is no help.
    can_resume = False
    try:
        folder.mkdir(exist_ok=True)
        yield
    except (DownloadError, TechLeadError, KeyboardInterrupt):
        can_resume = True
        raise
    finally:
        if not can_resume:
            shutil.rmtree(folder, ignore_errors=True)
        lock.release()


def throttled(on_progress: OnProgress) -> OnProgress:
    """Pass on the first report, and then a few each second."""
    next_time = 0.0

    def report(fraction: float) -> None:
        nonlocal next_time
        if time.monotonic() >= next_time:
            next_time = time.monotonic() + _SECONDS_BETWEEN_REPORTS
            on_progress(fraction)

    return report


def _look_up(repository: str, path: str, folder: Path) -> _File:
    url, name = hf_hub_url(repository, path), Path(path).name
    with _as_download_errors():
        found = get_hf_file_metadata(url, timeout=_SILENCE_SECONDS)
    if not (found.size and found.etag and found.commit_hash):
        raise DownloadError("not a hub")
    version = hashlib.sha256(found.etag.encode()).hexdigest()[:12]
    return _File(name, url, found.size, found.etag, folder / f"{name}.{version}")


def _complete(file: _File, on_progress: Callable[[], None]) -> None:
    furthest, tries_left = file.received, _TRIES_WITHOUT_PROGRESS
    with _as_download_errors():
        while furthest < file.size and tries_left:
            tries_left -= 1
            try:
                _append(file, on_progress)
            except httpx2.TransportError:
                if not tries_left and file.received <= furthest:
                    raise
            if file.received > furthest:
                furthest, tries_left = file.received, _TRIES_WITHOUT_PROGRESS
    if not _is_intact(file):
        file.path.unlink(missing_ok=True)
        raise DownloadError("damaged", file.name)


def _append(file: _File, on_progress: Callable[[], None]) -> None:
    headers = {**build_hf_headers(), "Accept-Encoding": "identity"}
    if offset := file.received:
        headers["Range"] = f"bytes={offset}-"
    timeout = max(_SILENCE_SECONDS, constants.HF_HUB_DOWNLOAD_TIMEOUT)
    with get_session().stream("GET", file.url, headers=headers, timeout=timeout) as response:
        hf_raise_for_status(response)
        # A mirror may ignore the range and send everything.
        with file.path.open("ab" if response.status_code == 206 else "wb") as stream:
            for chunk in response.iter_bytes():
                stream.write(chunk)
                stream.flush()
                on_progress()


def _is_intact(file: _File) -> bool:
    if file.received != file.size:
        return False
    # Only large files have their SHA-256 as the tag.
    if not _SHA256.fullmatch(file.etag):
        return True
    with file.path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest() == file.etag


@contextmanager
def _as_download_errors() -> Iterator[None]:
    try:
        yield
    except OfflineModeIsEnabled as error:
        raise DownloadError("offline") from error
    except HfHubHTTPError as error:
        status = error.response.status_code
        failure: Failure = "refused" if status in _REFUSALS else "unavailable"
        raise DownloadError(failure, f"{HUB} answered {status}") from error
    except (httpx2.HTTPError, LocalEntryNotFoundError) as error:
        raise DownloadError("unreachable", str(error) or "no answer") from error
