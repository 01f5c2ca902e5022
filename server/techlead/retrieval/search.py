"""Searching a project: update the index for a moment, then answer from what it holds."""

import asyncio
import time
from collections.abc import Mapping
from pathlib import Path

from techlead.core.document import Document
from techlead.core.errors import TechLeadError
from techlead.core.host import Host
from techlead.core.project import Project
from techlead.llm.gateway import Gateway
from techlead.retrieval import keywords
from techlead.retrieval.background import cancel, in_thread
from techlead.retrieval.database import DamagedIndexError, UnusableIndexError, opened
from techlead.retrieval.embedder import Embedder
from techlead.retrieval.index import Index
from techlead.retrieval.ranking import Reader, fused
from techlead.retrieval.results import Found, Passage, Vectors
from techlead.retrieval.semantic_search import SemanticSearch

PATIENCE_SECONDS = 2.0
_CANDIDATES = 50


class Searcher:
    """The keyword and semantic search of one project."""

    def __init__(self, project: Project) -> None:
        self.index = Index(project)
        self.semantic: SemanticSearch | None = None
        self._embedder: Embedder | None = None

    async def use(self, embedder: Embedder | None) -> None:
        if embedder is not self._embedder:
            old, self._embedder = self.semantic, embedder
            self.semantic = SemanticSearch(self.index, embedder) if embedder else None
            if old:
                await old.close()

    async def search(
        self,
        project: Project,
        query: str,
        buffers: Mapping[Path, Document],
        gateway: Gateway,
        host: Host,
        limit: int,
    ) -> Found:
        deadline = time.monotonic() + PATIENCE_SECONDS
        embedding = asyncio.create_task(self._embed(query, gateway, host))

        async def attempt() -> Found:
            await self.index.catch_up(project, buffers, max(deadline - time.monotonic(), 0.5))
            vector, note = await embedding
            behind, reader = self.index.note, Reader(project, buffers)
            passages, embedded = await in_thread(
                lambda: self._look_up(query, vector, reader, limit)
            )
            if self.semantic and not self._cannot_embed(host):
                self.semantic.fill(gateway)
            if vector and embedded < 1:
                note = f"Search by meaning covers {int(embedded * 100)}% of the project so far."
            return Found(passages, f"{behind} {note}".strip())

        try:
            try:
                return await attempt()
            except DamagedIndexError:
                await self.index.start_afresh()
                return await attempt()
        except UnusableIndexError as error:
            return Found((), str(error))
        finally:
            await cancel(embedding)

    async def close(self) -> None:
        await self.use(None)
        await self.index.close()

    def _cannot_embed(self, host: Host) -> bool:
        try:
            if self._embedder:
                self._embedder.start(host)
        except TechLeadError:
            return True
        return False

    async def _embed(self, query: str, gateway: Gateway, host: Host) -> tuple[Vectors | None, str]:
        """The query's vector, or else a note on why there is none."""
        embedder, why = self._embedder, "Embeddings are off."
        try:
            if embedder:
                embedder.start(host)
                why = "The embedding model is being downloaded."
                if not embedder.is_downloading:
                    async with asyncio.timeout(PATIENCE_SECONDS):
                        return await embedder.embed([query], gateway, urgent=True), ""
        except TimeoutError:
            why = "The embedding model is not ready yet."
        except TechLeadError as error:
            why = str(error)
        return None, f"Searched by keywords only. {why}"

    def _look_up(
        self, query: str, vector: Vectors | None, reader: Reader, limit: int
    ) -> tuple[tuple[Passage, ...], float]:
        """The passages, and the share of the project that is embedded. Blocks."""
        wide, semantic = max(_CANDIDATES, 2 * limit), self.semantic
        with opened(self.index.path) as db:
            by_words = keywords.search(db, self.index.owner, query, wide)
            near, embedded = semantic.search(db, vector, wide) if semantic and vector else ([], 0.0)
        return reader.passages(fused(by_words, near, embedded), limit), embedded
