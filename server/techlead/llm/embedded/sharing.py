"""One running model for all of a user's editor windows and commands.

The model's process leaves a card in the state folder, and stays for as long as someone holds a
lease, and a while after. A lease is an open connection, so a holder that is killed lets go too.
"""

import asyncio
import contextlib
import hashlib
import hmac
import json
import os
import secrets
import socket
import threading
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

from techlead import __version__
from techlead.core.folders import state_folder

_CHALLENGE_BYTES = 16
_SECONDS_TO_ANSWER = 10
_SECONDS_FOR_THE_FIRST_LEASE = 10


@dataclass(frozen=True)
class Card:
    address: str
    key: str = field(repr=False)
    window: int
    lease_port: int

    def write(self, path: Path) -> None:
        draft = path.with_suffix(".new")
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as stream:
            json.dump(asdict(self), stream)
        draft.replace(path)


def card_path(model: Path) -> Path:
    """The path of the card for a model file.

    A file that was replaced, or another release of Tech Lead, gets a process of its own.
    """
    identity = f"{model} {model.stat().st_mtime_ns} {__version__}".encode(errors="replace")
    return state_folder() / "running" / f"{hashlib.sha256(identity).hexdigest()[:16]}.json"


async def take_lease(path: Path) -> tuple[Card, asyncio.StreamWriter] | None:
    """Take a lease on the running model. Closing the stream ends it.

    None unless what answers knows the key, since ports are used again.
    """
    try:
        card = Card(**json.loads(await asyncio.to_thread(path.read_bytes)))
        reader, writer = await asyncio.open_connection("127.0.0.1", card.lease_port)
    except (OSError, TypeError, ValueError):
        return None
    with contextlib.ExitStack() as unless_proven, contextlib.suppress(OSError, EOFError):
        unless_proven.callback(writer.close)
        writer.write(challenge := secrets.token_bytes(_CHALLENGE_BYTES))
        wanted = _proof(card.key, challenge)
        proof = await asyncio.wait_for(reader.readexactly(len(wanted)), _SECONDS_TO_ANSWER)
        if hmac.compare_digest(proof, wanted):
            unless_proven.pop_all()
            return card, writer
    return None


class LeaseServer:
    """Grants leases in the model's process, and counts who holds one."""

    def __init__(self, key: str) -> None:
        self._key = key
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        self._changed = threading.Condition()
        self._holders = self._granted = 0
        self._is_closed = False
        threading.Thread(target=self._accept, daemon=True).start()

    def wait_until_idle(self, seconds: float) -> None:
        """Wait until nobody has held a lease for `seconds`. No lease is given after that."""
        with self._changed:
            self._changed.wait_for(lambda: self._granted, _SECONDS_FOR_THE_FIRST_LEASE)
            while self._changed.wait(None if self._holders else seconds):
                pass
            self._is_closed = True

    def _accept(self) -> None:
        while True:
            try:
                connection, _ = self._listener.accept()
            except OSError:
                time.sleep(1)
            else:
                threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        with self._changed:
            if self._is_closed:
                connection.close()
                return
            self._holders, self._granted = self._holders + 1, self._granted + 1
            self._changed.notify_all()
        with connection, contextlib.suppress(OSError):
            challenge = connection.recv(_CHALLENGE_BYTES, socket.MSG_WAITALL)
            connection.sendall(_proof(self._key, challenge))
            connection.recv(1)
        with self._changed:
            self._holders -= 1
            self._changed.notify_all()


def _proof(key: str, challenge: bytes) -> bytes:
    return hmac.digest(key.encode(), challenge, "sha256")
