"""Paths and counts, as they are shown to the user."""

from pathlib import Path


def name_in(folder: Path | None, path: Path) -> str:
    """`path` as git names it: from `folder`, with forward slashes."""
    return (path.relative_to(folder) if folder and path.is_relative_to(folder) else path).as_posix()


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
