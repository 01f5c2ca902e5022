"""Measure retrieval: `recall` on model-labelled questions about rich, or `scale` on 5,000 files.

Both use the local embedding model, and a scratch project and index. See docs/retrieval.md.
"""

import argparse
import asyncio
import os
import random
import shutil
import statistics
import sysconfig
import tempfile
import time
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import rich

from techlead.core.document import Document
from techlead.core.host import Event, Notice
from techlead.core.project import load_project
from techlead.core.user_settings import UserSettings
from techlead.llm.models import Models
from techlead.retrieval import Found, Passage, Retriever, sources, vectors
from techlead.retrieval.chunks import chunks_of
from techlead.retrieval.database import index_path, opened
from techlead.retrieval.local_model import NAME
from techlead.retrieval.ranking import Reader

HERE = Path(__file__).resolve().parent
QUESTIONS = tomllib.loads((HERE / "retrieval_questions.toml").read_text("utf-8"))["questions"]
FILES = 5000


class Searcher:
    """A retriever on one project, set up as the engine would, and its own host."""

    def __init__(self, root: Path, embedding_model: str | None) -> None:
        settings = UserSettings(embedding_model=embedding_model)
        self.project = load_project(root)
        self.retriever = Retriever(settings)
        self.gateway = Models(settings).open(self)

    def emit(self, event: Event) -> None:
        if isinstance(event, Notice):
            print(event.message)

    def buffers(self) -> Mapping[Path, Document]:
        return {}

    async def confirm(self, question: str) -> bool:
        return False

    async def search(self, query: str) -> Found:
        return await self.retriever.search(self.project, query, {}, self.gateway, self)

    async def index(self) -> None:
        await self.search("start")
        await self.retriever.settled()

    async def by_meaning(self, query: str, matrix: vectors.Matrix) -> tuple[Passage, ...]:
        """Search by meaning alone. No setting turns keywords off, so this skips the retriever."""
        vector = await self.retriever.embed([query], self.gateway, self)
        assert vector is not None
        with opened(index_path(self.project.root)) as db:
            hits = matrix.search(db, "nobody", vector.rows[0], 5)
        return Reader(self.project, {}).passages(hits, 5)


def family() -> list[psutil.Process]:
    return [psutil.Process(), *psutil.Process().children()]


def clocks() -> tuple[float, float]:
    """Wall and CPU seconds, the second with child processes, living or ended."""
    ended = os.times().children_user + os.times().children_system
    living = sum(sum(child.cpu_times()[:2]) for child in family()[1:])
    return time.perf_counter(), time.process_time() + ended + living


def since(start: tuple[float, float]) -> str:
    wall, cpu = (now - then for now, then in zip(clocks(), start, strict=True))
    return f"{wall:.2f} s wall, {cpu:.2f} s CPU"


async def recall(root: Path) -> None:
    package = root / "rich"
    shutil.copytree(Path(rich.__file__).parent, package, ignore=shutil.ignore_patterns("*.pyc"))
    names = [
        f"{file.name}::{chunk.name}"
        for file in package.rglob("*.py")
        for chunk in chunks_of(file.name, file.read_text("utf-8"))
    ]
    unknown = {label for labels in QUESTIONS.values() for label in labels} - set(names)
    assert not unknown, f"This version of rich lacks {unknown}."
    words, both, start = Searcher(root, "off"), Searcher(root, None), clocks()
    await both.index()
    print(f"Indexed and embedded {len(names):,} chunks: {since(start)}")
    matrix = vectors.Matrix(f"{NAME} 384")
    hits = dict.fromkeys(("keywords", "embeddings", "both"), 0)
    for question, labels in QUESTIONS.items():
        fused = await both.search(question)
        assert not fused.note, fused.note
        results = (
            (await words.search(question)).passages,
            await both.by_meaning(question, matrix),
            fused.passages,
        )
        marks = ""
        for way, passages in zip(hits, results, strict=True):
            is_hit = any(f"{p.path.name}::{p.name}" in labels for p in passages)
            hits[way] += is_hit
            marks += way[0] if is_hit else "-"
        print(marks, question)
    print(
        *(f"recall@5, {way}: {count} of {len(QUESTIONS)}" for way, count in hits.items()), sep="\n"
    )
    await asyncio.gather(words.retriever.close(), both.retriever.close())


def copy_real_files(root: Path) -> None:
    found = []
    for kind in ("stdlib", "purelib"):
        top = Path(sysconfig.get_path(kind))
        names = (file.relative_to(top) for file in top.rglob("*.py"))
        found += [(top / n, root / kind / n) for n in names if n.parts[0] != "site-packages"]
    size = 0
    for source, target in random.Random(0).sample(sorted(found), FILES):
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(source, target)
        size += target.stat().st_size
    print(f"{FILES:,} of {len(found):,} files, {size / 1e6:.0f} MB")


async def time_queries(searcher: Searcher, title: str) -> None:
    walls, cpus = [], []
    for question in QUESTIONS:
        cpu = clocks()[1]
        began = time.perf_counter()
        await searcher.search(question)
        walls.append(1000 * (time.perf_counter() - began))
        cpus.append(1000 * (clocks()[1] - cpu))
    for clock, times in (("wall", sorted(walls)), ("CPU", sorted(cpus))):
        median, high = statistics.median(times), times[int(0.9 * len(times)) - 1]
        print(f"{title}, {clock}: median {median:.0f}, 90% {high:.0f}, worst {times[-1]:.0f} ms")


def fill_with_random_vectors(root: Path) -> None:
    """Searching them costs what real ones would, which take an hour or so to make."""
    model, generator = f"{NAME} 384", np.random.default_rng(0)
    with opened(index_path(root)) as db:
        keys = [key for some in vectors.lacking(db, "nobody", model).values() for key in some]
        for start in range(0, len(keys), 2000):
            batch = keys[start : start + 2000]
            vectors.store(db, model, batch, generator.standard_normal((len(batch), 384), "f"))


async def scale(root: Path) -> None:
    copy_real_files(root)
    peak, longest_pause = 0, 0.0

    async def watch() -> None:
        nonlocal peak, longest_pause
        while True:
            with suppress(psutil.Error):
                peak = max(peak, sum(process.memory_info().rss for process in family()))
            began = time.perf_counter()
            await asyncio.sleep(0.2)
            longest_pause = max(longest_pause, time.perf_counter() - began - 0.2)

    watching = asyncio.create_task(watch())
    words, start = Searcher(root, "off"), clocks()
    note = (await words.search("start")).note
    print(f"First search: {since(start)}. {note}")
    await words.retriever.settled()
    print(f"Keywords ready: {since(start)}; the loop was late by {longest_pause:.2f} s at most")
    with opened(index_path(root)) as db:
        chunks = vectors.count_chunks(db)
    print(f"{chunks:,} chunks, {index_path(root).stat().st_size / 1e6:.0f} MB on disk")
    start = clocks()
    print(f"Walking {len(sources.stamps_on_disk(words.project)):,} files: {since(start)}")
    await words.index()
    await time_queries(words, "Keywords")
    await words.retriever.close()

    both = Searcher(root, None)
    while "keywords only" in (note := (await both.search("start")).note):
        assert "unavailable" not in note, note
        await asyncio.sleep(1)
    await time_queries(both, "Both, while embedding (whose CPU time counts too)")
    start = clocks()
    await both.retriever.close()
    print(f"Closing while embedding: {since(start)}")

    fill_with_random_vectors(root)
    await both.index()
    # A running server has these too.
    import techlead.llm.connection
    import techlead.llm.structured
    import techlead.lsp.dispatch  # noqa: F401

    await both.index()
    await time_queries(both, "Both, with a vector for every chunk")
    sizes = " + ".join(f"{process.memory_info().rss / 1e6:.0f}" for process in family())
    print(f"Resident: {sizes} MB at the end, {peak / 1e6:.0f} MB at the peak")
    watching.cancel()
    await both.retriever.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=("recall", "scale"))
    benchmark = {"recall": recall, "scale": scale}[parser.parse_args().benchmark]
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        (root / "techlead.toml").touch()
        try:
            asyncio.run(benchmark(root))
        finally:
            for file in index_path(root).parent.glob(f"{index_path(root).stem}.*"):
                file.unlink()


if __name__ == "__main__":
    main()
