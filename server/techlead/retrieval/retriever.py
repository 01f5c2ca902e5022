"""The engine's entry point to retrieval. Slow imports happen on first need, off the loop."""

import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from techlead.core.document import Document
from techlead.core.errors import TechLeadError
from techlead.core.host import Host
from techlead.core.project import Project
from techlead.core.user_settings import UserSettings
from techlead.llm.imports import import_off_loop
from techlead.retrieval.results import Found, Vectors

if TYPE_CHECKING:
    from techlead.llm.gateway import Gateway
    from techlead.retrieval.embedder import Embedder
    from techlead.retrieval.search import Searcher


class Retriever:
    def __init__(self, settings: UserSettings) -> None:
        self._settings = settings
        self._chosen: tuple[object, ...] = ()
        self._embedder: Embedder | None = None
        self._searchers: dict[Path, Searcher] = {}
        self._choosing = asyncio.Lock()
        self._retiring: set[asyncio.Task[Embedder | None]] = set()

    def configure(self, settings: UserSettings) -> None:
        self._settings = settings
        if self._embedder and self._chosen != _choice(settings):
            # Code must stop going to an endpoint when the user says so, not at the next search.
            task = asyncio.create_task(self._current_embedder())
            self._retiring.add(task)
            task.add_done_callback(self._retiring.discard)

    async def search(
        self,
        project: Project,
        query: str,
        buffers: Mapping[Path, Document],
        gateway: "Gateway",
        host: Host,
        *,
        limit: int = 5,
    ) -> Found:
        """The best passages that there are after about two seconds at most.

        Indexing goes on afterwards. As for any excerpt, whoever sends a passage to a model first
        has the gateway learn the secrets of its whole file.
        """
        if not query.strip():
            return Found(())
        embedder = await self._current_embedder()
        from techlead.retrieval.search import Searcher

        if project.root not in self._searchers:
            self._searchers[project.root] = Searcher(project)
        searcher = self._searchers[project.root]
        await searcher.use(embedder)
        return await searcher.search(project, query, buffers, gateway, host, limit)

    async def embed(self, texts: Sequence[str], gateway: "Gateway", host: Host) -> Vectors | None:
        """Embed `texts` with the chosen model.

        None if no model can be had now. It waits for one to load, but not for a download.
        """
        if (embedder := await self._current_embedder()) is None:
            return None
        try:
            embedder.start(host)
            if embedder.is_downloading:
                return None
            return await embedder.embed(texts, gateway, urgent=True)
        except TechLeadError:
            return None

    async def settled(self) -> None:
        """Wait until the work that searches have started is done, or has given up."""
        for searcher in list(self._searchers.values()):
            await searcher.index.built()
            if searcher.semantic:
                await searcher.semantic.filled()

    async def close(self) -> None:
        await asyncio.gather(*self._retiring)
        searchers, self._searchers = self._searchers, {}
        embedder, self._embedder, self._chosen = self._embedder, None, ()
        await asyncio.gather(*(searcher.close() for searcher in searchers.values()))
        if embedder:
            await embedder.close()

    async def _current_embedder(self) -> "Embedder | None":
        await import_off_loop("techlead.retrieval.search")
        from techlead.retrieval.embedder import Embedder

        async with self._choosing:
            if (choice := _choice(self._settings)) != self._chosen:
                name, old = self._settings.embedding_model, self._embedder
                is_off = name is not None and name.lower() == "off"
                self._embedder, self._chosen = None if is_off else Embedder(name), choice
                for searcher in list(self._searchers.values()):
                    await searcher.use(self._embedder)
                if old:
                    await old.close()
            return self._embedder


def _choice(settings: UserSettings) -> tuple[object, ...]:
    name = settings.embedding_model
    return (name, settings.base_url, settings.api_key) if name else (None,)
