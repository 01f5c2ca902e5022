"""Bringing the index into line with the disk and the buffers. All of this blocks."""

import os
import secrets
import sqlite3
from collections.abc import Iterator, Mapping
from pathlib import Path

import psutil

from techlead.retrieval import keywords
from techlead.retrieval.keywords import ON_DISK, Version
from techlead.retrieval.sources import TOO_RECENT, text_on_disk

_BATCH_CHARACTERS = 400_000


def new_owner() -> str:
    return f"{os.getpid()} {secrets.token_hex(4)}"


def store_buffers(db: sqlite3.Connection, owner: str, texts: Mapping[str, str]) -> None:
    """Make `texts` the owner's only unsaved files, and drop those of processes that were killed."""
    keywords.store(db, owner, [Version(name, text) for name, text in texts.items()])
    keywords.drop(db, owner, [name for name in keywords.stamps(db, owner) if name not in texts])
    for other in keywords.owners(db):
        if not psutil.pid_exists(int(other.split()[0])):
            keywords.drop(db, other, list(keywords.stamps(db, other)))


def drop_gone_and_list_changed(db: sqlite3.Connection, now: Mapping[str, str]) -> dict[str, str]:
    known = keywords.stamps(db, ON_DISK)
    keywords.drop(db, ON_DISK, [name for name in known if name not in now])
    return {
        name: stamp
        for name, stamp in now.items()
        if stamp == TOO_RECENT or stamp != known.get(name)
    }


def index_files(db: sqlite3.Connection, root: Path, stamps: Mapping[str, str]) -> Iterator[int]:
    """Index the files in order, yielding how many are done after each commit."""
    batch, size = [], 0
    for done, (name, stamp) in enumerate(stamps.items(), 1):
        batch.append(Version(name, text_on_disk(root / name), stamp))
        size += len(batch[-1].text)
        if size >= _BATCH_CHARACTERS or done == len(stamps):
            keywords.store(db, ON_DISK, batch)
            batch, size = [], 0
            yield done
