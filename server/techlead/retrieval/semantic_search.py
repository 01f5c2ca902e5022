"""One project's semantic search, and the background embedding of its chunks."""

import asyncio
import logging
import sqlite3
from dataclasses import replace
from functools import partial

from techlead.core.errors import TechLeadError
from techlead.core.project import load_project
from techlead.core.user_settings import BudgetSettings
from techlead.llm.gateway import Gateway
from techlead.retrieval import vectors
from techlead.retrieval.background import cancel, in_thread
from techlead.retrieval.database import opened
from techlead.retrieval.embedder import Embedder
from techlead.retrieval.index import Index, log_failure
from techlead.retrieval.keywords import Hit
from techlead.retrieval.ranking import Reader
from techlead.retrieval.results import Vectors

logger = logging.getLogger(__name__)

_DEFAULT_BUDGET = BudgetSettings(calls=500, tokens=2_000_000, seconds=3600)
"""What indexing may spend at an endpoint after one search, where the user has set no limit."""


class SemanticSearch:
    def __init__(self, index: Index, embedder: Embedder) -> None:
        self._index = index
        self._embedder = embedder
        self._matrix = vectors.Matrix("")
        self._filling: asyncio.Task[None] | None = None
        self._wanted = False
        self._complete_at: int | None = None
        """The index's revision when it last lacked no vector."""

    def fill(self, gateway: Gateway) -> None:
        """Embed what has no vector yet, after this call has returned."""
        self._wanted = True
        if self._filling is None or self._filling.done():
            self._filling = asyncio.create_task(self._fill(gateway.apart(_DEFAULT_BUDGET)))
            self._filling.add_done_callback(log_failure)

    async def filled(self, seconds: float | None = None) -> None:
        if self._filling:
            await asyncio.wait([self._filling], timeout=seconds)

    def search(self, db: sqlite3.Connection, query: Vectors, limit: int) -> tuple[list[Hit], float]:
        """The nearest chunks, and the share of all chunks that could be compared. Blocks."""
        matrix, model = self._matrix, _model_key(query)
        if matrix.model != model:
            matrix = self._matrix = vectors.Matrix(model)
            self._complete_at = None
        hits = matrix.search(db, self._index.owner, query.rows[0], limit)
        if self._complete_at == vectors.revision(db):
            return hits, 1.0
        chunks = vectors.count_chunks(db)
        return hits, len(matrix) / chunks if len(matrix) < chunks else 1.0

    async def close(self) -> None:
        await cancel(self._filling)

    async def _fill(self, gateway: Gateway) -> None:
        try:
            while self._wanted:
                self._wanted = False
                await self._index.built()
                revision = await in_thread(self._revision)
                if revision != self._complete_at:
                    await self._embed_lacking(gateway)
                    self._complete_at = revision
        except TechLeadError as error:
            logger.info("Embedding stopped until the next search: %s", error)

    async def _embed_lacking(self, gateway: Gateway) -> None:
        # A server may put another model behind the same name, so ask how wide this one is.
        model = _model_key(await self._embedder.embed(["width"], gateway, urgent=False))
        texts: dict[int, str] = {}
        for file, keys in (await in_thread(partial(self._lacking, model))).items():
            texts |= await in_thread(partial(self._read, file, keys, gateway))
            while len(texts) >= self._embedder.batch:
                batch = {key: texts.pop(key) for key in list(texts)[: self._embedder.batch]}
                await self._embed(batch, gateway)
        if texts:
            await self._embed(texts, gateway)

    async def _embed(self, texts: dict[int, str], gateway: Gateway) -> None:
        made = await self._embedder.embed(list(texts.values()), gateway, urgent=False)

        def store() -> None:
            with opened(self._index.path) as db:
                vectors.store(db, _model_key(made), list(texts), made.rows)

        await in_thread(store)

    def _revision(self) -> int:
        with opened(self._index.path) as db:
            return vectors.revision(db)

    def _lacking(self, model: str) -> dict[str, list[int]]:
        with opened(self._index.path) as db:
            vectors.drop_unused(db)
            return vectors.lacking(db, self._index.owner, model)

    def _read(self, file: str, keys: list[int], gateway: Gateway) -> dict[int, str]:
        """Read the texts to embed for some of a file's chunks.

        From the file and not the index, so that one withheld since then is sent nowhere.
        """
        project = self._index.project
        project = replace(project, settings=load_project(project.root).settings)
        reader = Reader(project, self._index.buffers)
        chunks = reader.chunks(file)
        if not self._embedder.is_local:
            for text in reader.texts.values():
                gateway.learn_secrets(text)
        return {key: chunks[key].described(file) for key in keys if key in chunks}


def _model_key(made: Vectors) -> str:
    return f"{made.model} {made.rows.shape[1]}"
