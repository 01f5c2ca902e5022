"""Merging the index's rankings, and reading the hits from the files as they are now."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from techlead.core.document import Document
from techlead.core.project import Project
from techlead.retrieval.chunks import Chunk, chunks_of
from techlead.retrieval.keywords import Hit
from techlead.retrieval.results import Passage
from techlead.retrieval.sources import text_now

_RRF_K = 10
"""With the customary 60, a middling place in both lists would beat the first place in one."""


def fused(by_words: Sequence[Hit], by_meaning: Sequence[Hit], embedded: float) -> list[Hit]:
    """Reciprocal rank fusion. Meaning counts for the share of the project that is `embedded`."""
    scores: defaultdict[Hit, float] = defaultdict(float)
    for hits, weight in ((by_words, 1.0), (by_meaning, embedded)):
        for rank, hit in enumerate(hits, 1):
            scores[hit] += weight / (_RRF_K + rank)
    return sorted(scores, key=lambda hit: -scores[hit])


class Reader:
    """Reads each file once, as it is now and only if it may be shown."""

    def __init__(self, project: Project, buffers: Mapping[Path, Document]) -> None:
        self._project = project
        self._buffers = buffers
        self.texts: dict[Path, str] = {}
        self._chunks: dict[str, dict[int, Chunk]] = {}

    def chunks(self, file: str) -> dict[int, Chunk]:
        """Read a file's chunks, by key."""
        if file not in self._chunks:
            path = self._project.root / file
            text = self.texts[path] = text_now(self._project, path, self._buffers)
            self._chunks[file] = {chunk.key(file): chunk for chunk in chunks_of(file, text)}
        return self._chunks[file]

    def passages(self, hits: Iterable[Hit], limit: int) -> tuple[Passage, ...]:
        found: list[Passage] = []
        for hit in hits:
            if len(found) >= limit:
                break
            if chunk := self._current_chunk(hit):
                passage = Passage(self._project.root / hit.file, chunk.span, chunk.name, chunk.text)
                if passage not in found:
                    found.append(passage)
        return tuple(found)

    def _current_chunk(self, hit: Hit) -> Chunk | None:
        """The chunk itself, or what it has become since it was indexed."""
        chunks = self.chunks(hit.file)
        same_name = (chunk for chunk in chunks.values() if chunk.name == hit.name)
        return chunks.get(hit.key) or min(
            same_name, key=lambda chunk: abs(chunk.span.start - hit.start), default=None
        )
