"""Keyword search, and keeping its index up to date."""

import asyncio
import os
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from techlead.retrieval import index, search, sources, sync
from techlead.retrieval.database import index_path

SHOP = """\
def apply_discount(price):
    return price * 0.9


class HTTPClient:
    def fetchInvoices(self):
        return apply_discount(1)
"""
ZEBRA = "def zebra():\n    pass\n"


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("How are discounts applied?", "shop.py::apply_discount"),
        ("fetching an invoice", "shop.py::HTTPClient.fetchInvoices"),
        ("httpclient", "shop.py::HTTPClient"),
        ("installation", "README.md::Installing"),
        ('price" AND (NEAR* -x: ^ \0 \ud800', "shop.py::apply_discount"),
    ],
)
async def test_it_finds_by_words(start, write, query, best):
    write({"shop.py": SHOP, "README.md": "# Installing\nUse pip.\n"})
    assert (await start().names(query))[0] == best


async def test_a_passage_and_its_note(start, write, root):
    write({"shop.py": SHOP})
    found = await start().search("apply_discount", limit=1)

    [passage] = found.passages
    assert (passage.path, passage.span.start, passage.span.stop) == (root / "shop.py", 0, 2)
    assert passage.text == "def apply_discount(price):\n    return price * 0.9\n"
    assert found.note == "Searched by keywords only. Embeddings are off."
    assert sorted(path.name for path in root.iterdir()) == ["shop.py", "techlead.toml"]


@pytest.mark.parametrize("query", ["", "?!", "giraffe"])
async def test_nothing_matches(start, write, query):
    write({"shop.py": SHOP})
    assert await start().names(query) == []


async def test_it_follows_edits_and_deletions(start, write, root):
    write({"a.py": ZEBRA, "b.py": ZEBRA})
    session = start()
    await session.index()

    write({"a.py": ZEBRA.replace("zebra", "tiger"), "c.py": ZEBRA})
    (root / "b.py").unlink()

    assert await session.names("zebra") == ["c.py::zebra"]
    assert await session.names("tiger") == ["a.py::tiger"]


async def test_a_new_process_reads_only_what_changed(start, write, root, monkeypatch):
    write({"a.py": ZEBRA, "b.py": SHOP})
    for name in ("a.py", "b.py"):
        os.utime(root / name, (1e9, 1e9))
    await start().index()
    read = []
    monkeypatch.setattr(sync, "text_on_disk", lambda path: read.append(path.name) or ZEBRA)

    write({"b.py": ZEBRA})

    assert await start().names("zebra") == ["a.py::zebra", "b.py::zebra"]
    assert read == ["b.py"]


async def test_unsaved_buffers_win_for_their_own_process_only(start, write, root):
    write({"a.py": ZEBRA})
    editor, command = start(), start()
    unsaved = {"a.py": "def tiger(): '\ud800'\n", "new.py": "def lion(): ...\n"}

    assert await editor.names("zebra tiger lion", unsaved) == ["a.py::tiger", "new.py::lion"]
    assert await command.names("tiger lion") == []
    assert await command.names("zebra") == ["a.py::zebra"]
    assert await editor.names("zebra tiger lion") == ["a.py::zebra"]


async def test_unsaved_text_leaves_the_index_on_closing(start, root):
    session = start()
    assert await session.names("zebra", {"a.py": ZEBRA}) == ["a.py::zebra"]

    await session.close()

    with closing(sqlite3.connect(index_path(root))) as db:
        assert db.execute("SELECT * FROM words").fetchall() == []


async def test_what_is_withheld_is_never_indexed(start, write, root, tmp_path):
    hidden = ["built/a.py", "private.py", "secrets.txt", ".techlead/a.md", "env/lib/a.py", "a.js"]
    write(dict.fromkeys([*hidden, "ok.py"], ZEBRA))
    write({".gitignore": "built/\n", "techlead.toml": 'exclude = ["private.py"]\n'})
    write({"env/pyvenv.cfg": "", "binary.txt": b"zebra\0", "huge.py": ZEBRA * 50_000})
    (tmp_path / "outside.py").write_text(ZEBRA)
    (root / "link.py").symlink_to(tmp_path / "outside.py")
    unsaved = dict.fromkeys([*hidden, "../outside.py"], ZEBRA + "# typed\n")

    assert await start().names("zebra", unsaved) == ["ok.py::zebra"]
    with closing(sqlite3.connect(index_path(root))) as db:
        assert db.execute("SELECT path FROM words").fetchall() == [("ok",)]


async def test_an_index_that_is_behind_shows_only_what_is_so_now(start, write, monkeypatch):
    monkeypatch.setattr(index, "_MANY_FILES", 0)
    monkeypatch.setattr(index, "_SECONDS_BETWEEN_LONG_WALKS", 1000)
    write(dict.fromkeys(["edited.py", "ignored.py", "emptied.py"], ZEBRA))
    session = start()
    await session.index()

    edited = "def zebra():\n    return 2\n"
    write({"edited.py": f"x = 1\n{edited}", ".gitignore": "ignored.py", "emptied.py": ""})

    [passage] = (await session.search("zebra")).passages
    assert (passage.span.start, passage.text) == (1, edited)

    write({"techlead.toml": 'exclude = ["edited.py"]\n'})
    assert await session.names("zebra") == []


@pytest.mark.parametrize("keep", [0, 4096], ids=["header", "pages"])
async def test_a_damaged_index_is_rebuilt(start, write, root, keep):
    write({"a.py": ZEBRA})
    session = start()
    await session.index()
    sound = index_path(root).read_bytes()

    index_path(root).write_bytes(sound[:keep] + b"\xff" * (len(sound) - keep))

    assert await session.names("zebra") == ["a.py::zebra"]


async def test_a_cache_that_cannot_be_written_is_a_note(start, write, scratch_home):
    write({"a.py": ZEBRA})
    (scratch_home / "cache").write_text("a file in the folder's place")

    found = await start().search("zebra")

    assert found.passages == ()
    assert "set TECHLEAD_HOME" in found.note


async def test_a_search_answers_while_the_walk_goes_on(start, write, monkeypatch):
    write({"a.py": ZEBRA})
    session, complete_text, walk = start(), threading.Event(), sources.visible_files
    await session.index()
    write({"b.py": ZEBRA})
    monkeypatch.setattr(search, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(
        sources, "visible_files", lambda project: complete_text.wait() and walk(project)
    )

    found = await session.search("zebra")
    complete_text.set()

    assert [passage.path.name for passage in found.passages] == ["a.py"]
    assert "still being built" in found.note
    await session.retriever.settled()
    assert await session.names("zebra") == ["a.py::zebra", "b.py::zebra"]


@pytest.fixture
def long_build(write, monkeypatch):
    """A search has time for one file, and leaves the rest to a process."""
    write({f"m{number}.py": ZEBRA for number in range(20)})
    monkeypatch.setattr(index, "_SECONDS_AT_FULL_PRIORITY", 0)
    monkeypatch.setattr(sync, "_BATCH_CHARACTERS", 1)


async def test_two_processes_build_one_index(start, long_build):
    sessions = [start(), start()]

    first = await asyncio.gather(*(session.search("zebra") for session in sessions))
    await asyncio.gather(*(session.retriever.settled() for session in sessions))

    assert all("of 20 files" in found.note for found in first)
    assert len(await sessions[0].names("zebra", limit=50)) == 20


async def test_a_short_command_makes_lasting_progress(start, long_build, root):
    session = start()
    await session.search("zebra")
    await session.close()

    with closing(sqlite3.connect(index_path(root))) as db:
        assert db.execute("SELECT count(*) FROM words").fetchone()[0] >= 1


def test_importing_it_loads_nothing_heavy():
    code = "import sys, techlead.retrieval; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"numpy", "fastembed", "openai", "sqlite3"}.isdisjoint(loaded)
