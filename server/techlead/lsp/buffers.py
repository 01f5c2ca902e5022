"""The files that are open in the editor."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from techlead.core.document import Document
from techlead.lsp.uris import uri_near

_BYTE_ORDER_MARK = "\ufeff"


@dataclass(frozen=True)
class Buffer:
    uri: str
    """The URI, as the editor spells it."""
    path: Path
    language: str
    version: int
    text: str
    """The text as the editor sent it, which is what its positions count in."""

    @property
    def mark(self) -> str:
        """The byte-order mark, if this editor keeps one in the text."""
        return _BYTE_ORDER_MARK if self.text.startswith(_BYTE_ORDER_MARK) else ""

    @property
    def is_python(self) -> bool:
        return self.language == "python" or self.path.suffix in (".py", ".pyi")

    @cached_property
    def document(self) -> Document:
        return Document(self.path, self.text.removeprefix(self.mark), self.version)


class Buffers:
    """The open buffers.

    One file can be open twice, through a symbolic link, and a `preferred` URI then says which
    counts.
    """

    def __init__(self) -> None:
        self._by_uri: dict[str, Buffer] = {}

    def put(self, buffer: Buffer) -> None:
        # Kept in order of change, so that of two buffers on one file the later counts otherwise.
        self.remove(buffer.uri)
        self._by_uri[buffer.uri] = buffer

    def remove(self, uri: str) -> None:
        self._by_uri.pop(uri, None)

    def get(self, uri: str) -> Buffer | None:
        return self._by_uri.get(uri)

    def by_path(self, preferred: str) -> dict[Path, Buffer]:
        ordered = sorted(self._by_uri.values(), key=lambda buffer: buffer.uri == preferred)
        return {buffer.path: buffer for buffer in ordered}

    def documents(self, preferred: str) -> dict[Path, Document]:
        return {path: buffer.document for path, buffer in self.by_path(preferred).items()}

    def uri_of(self, path: Path, preferred: str) -> str:
        buffer = self.by_path(preferred).get(path)
        return buffer.uri if buffer else uri_near(path, preferred)
