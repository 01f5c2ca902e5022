"""The embedding model that the settings choose: the local one, or one at the endpoint."""

import math
import time
from collections.abc import Sequence

from techlead.core.errors import ModelError
from techlead.core.host import Host
from techlead.llm.gateway import Gateway
from techlead.retrieval.local_model import NAME, LocalModel
from techlead.retrieval.results import Vectors
from techlead.retrieval.vectors import unit_rows

_MOST_CHARACTERS = 1000
"""Of code, about the 256 tokens that MiniLM is meant for, and within the 512 of many others."""
_SECONDS_BETWEEN_TRIES = 60


class Embedder:
    def __init__(self, setting: str | None) -> None:
        self.name = setting or NAME
        self.is_local = setting is None
        self.batch = 8 if self.is_local else 32
        self._local = LocalModel()
        self._failure = ("", -math.inf)

    def start(self, host: Host) -> None:
        """Get ready, without waiting. ModelError if it failed a short while ago."""
        if self.is_local:
            self._local.start(host)
        elif time.monotonic() - self._failure[1] < _SECONDS_BETWEEN_TRIES:
            raise ModelError(self._failure[0])

    @property
    def is_downloading(self) -> bool:
        return self._local.is_downloading

    async def embed(self, texts: Sequence[str], gateway: Gateway, *, urgent: bool) -> Vectors:
        """Embed `texts`, after `start` has been called. Raises ModelError or BudgetError."""
        rows: list[list[float]] = []
        for start in range(0, len(texts), self.batch):
            batch = texts[start : start + self.batch]
            if self.is_local:
                batch = [text[:_MOST_CHARACTERS] for text in batch]
                rows += await self._local.embed(batch, urgent=urgent)
                continue
            try:
                rows += await gateway.embed(self.name, batch, characters=_MOST_CHARACTERS)
            except ModelError as error:
                self._failure = (str(error), time.monotonic())
                raise
        return Vectors(unit_rows(rows), self.name)

    async def close(self) -> None:
        await self._local.close()
