"""Getting at the embedded model: the one that is running already, or else a new process."""

import asyncio
import contextlib
import json
import logging
import subprocess
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from techlead.core.child import cause_in, launch_options
from techlead.core.errors import ModelError
from techlead.core.host import Host, Progress
from techlead.core.optional_parts import EMBEDDED_MODEL
from techlead.llm.embedded import store
from techlead.llm.embedded.catalog import DEFAULT, FALLBACK
from techlead.llm.embedded.devices import Placement
from techlead.llm.embedded.sharing import Card, card_path, take_lease

IDLE_SECONDS = 600.0
# More would cost memory for prompts that a processor takes minutes to read.
_LARGEST_WINDOW = 8192
_START_SECONDS = 300
_POLL_SECONDS = 0.03
_Lease = tuple[Card, asyncio.StreamWriter]
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Served:
    """An OpenAI-compatible endpoint. The address and the key change with every start."""

    base_url: str
    api_key: str = field(repr=False)
    name: str
    window: int


class _StartError(Exception):
    """The model's process ended or hung before it was ready. The message is the cause."""


class EmbeddedModel:
    """A model on this machine. Nothing is checked or started before `use`.

    `name` is a catalog name, the path of a GGUF file, or None for the default model.
    """

    def __init__(self, name: str | None, *, idle_seconds: float = IDLE_SECONDS) -> None:
        self._setting = name
        self.idle_seconds = idle_seconds
        """For a process that is started from here."""
        self._file: store.ModelFile | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._startup: asyncio.Task[tuple[store.ModelFile, _Lease]] | None = None
        self._start_lock = asyncio.Lock()

    @property
    def label(self) -> str:
        model = self._file or store.catalog_model(self._setting)
        name = model.name if model else Path(self._setting or "").name
        if self._setting is None and name == FALLBACK.name:
            return f"{name} (embedded, in place of {DEFAULT.name})"
        return f"{name} (embedded)"

    @asynccontextmanager
    async def use(self, host: Host) -> AsyncIterator[Served]:
        """Fetch and start the model if need be, and keep it running while inside."""
        file, (card, lease) = await self._lease_in_turn(host)
        with contextlib.closing(lease):
            yield Served(f"{card.address}/v1", card.key, file.name, card.window)

    async def placement(self) -> Placement | None:
        """Where the model is running, if it is and has said so. Nothing is fetched or started."""
        path = store.path_of(self._setting)
        if path is None or not (lease := await take_lease(card := card_path(path))):
            return None
        with contextlib.closing(lease[1]):
            return await asyncio.to_thread(Placement.read, card, lease[0].address)

    async def close(self) -> None:
        """Stop a download or a start. A model that is running stops by itself, once idle."""
        if self._startup:
            self._startup.cancel()
            await asyncio.wait([self._startup])

    async def _lease_in_turn(self, host: Host) -> tuple[store.ModelFile, _Lease]:
        if self._start_lock.locked() and self._file is None:
            host.emit(Progress("Waiting for the embedded model"))
        # If the run that is starting the model is cancelled, the next in line takes over.
        async with self._start_lock:
            self._startup = asyncio.create_task(self._lease(host))
            try:
                return await self._startup
            except asyncio.CancelledError:
                if (caller := asyncio.current_task()) and caller.cancelling():
                    raise
                raise ModelError("The embedded model was stopped: try again.") from None
            finally:
                self._startup = None

    async def _lease(self, host: Host) -> tuple[store.ModelFile, _Lease]:
        if self._process:
            self._process.poll()  # So that one which has ended is no zombie.
        if self._file is None or not await asyncio.to_thread(self._file.path.exists):
            if why := EMBEDDED_MODEL.why_missing:
                raise ModelError(why)
            self._file = await store.obtain(self._setting, host)
        file = self._file
        try:
            card = card_path(file.path)
            return file, await take_lease(card) or await self._start(file, card, host)
        except OSError as error:
            raise ModelError(
                f"Cannot start the embedded model ({error}): check the disk, "
                "or set TECHLEAD_HOME to another folder."
            ) from None

    async def _start(self, file: store.ModelFile, card: Path, host: Host) -> _Lease:
        """Start the model's process, on the CPU alone if need be, and take a lease on it."""
        host.emit(Progress(f"Starting {file.name}"))
        try:
            return await self._try_start(file, card, None)
        except _StartError as error:
            # A broken driver can end the process before it has said that there is a GPU.
            failure = str(error)
        host.emit(Progress(f"Starting {file.name} on the CPU"))
        try:
            return await self._try_start(file, card, failure)
        except _StartError as error:
            is_ours = store.catalog_model(self._setting) is not None
            remedy = "delete it to download it again" if is_ours else "choose another GGUF file"
            raise ModelError(
                f"Cannot run {file.path} ({error}): check that it fits in memory, or {remedy}."
            ) from None

    async def _try_start(self, file: store.ModelFile, card: Path, failure: str | None) -> _Lease:
        """Start it once. After an earlier `failure`, the process leaves every GPU alone.

        If another Tech Lead is starting it too, our process gives way to theirs.
        """
        cause, log = f"not ready after {_START_SECONDS} s", card.with_suffix(".log")
        process = self._spawn(file, card, log, failure)
        try:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_START_SECONDS):
                    while not (code := process.poll()):
                        if lease := await take_lease(card):
                            return lease
                        await asyncio.sleep(_POLL_SECONDS)
                        if code == 0:
                            await asyncio.sleep(1)
                            process = self._spawn(file, card, log, failure)
                    output = await asyncio.to_thread(log.read_text, errors="replace")
                    logger.info("The embedded model's process ended after:\n%s", output[-4000:])
                    cause = cause_in(output, code)
            raise _StartError(cause)
        except BaseException:
            process.kill()
            process.wait()
            raise

    def _spawn(
        self, file: store.ModelFile, card: Path, log: Path, failure: str | None
    ) -> subprocess.Popen[bytes]:
        """Start the server process. Not through asyncio, which would end it with this program."""
        card.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        orders = {"path": str(file.path), "name": file.name, "card": str(card), "failure": failure}
        limits = {"window": _LARGEST_WINDOW, "idle": self.idle_seconds}
        words, options = launch_options(f"{__package__}.server_process", outlives_us=True)
        with log.open("wb") as output:
            self._process = subprocess.Popen(
                words, stdin=subprocess.PIPE, stdout=output, stderr=output, **options
            )
        assert self._process.stdin is not None
        with self._process.stdin as stream:
            stream.write(json.dumps(orders | limits).encode())
        return self._process
