"""The results of a search, and of embedding texts."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from techlead.core.document import Span

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@dataclass(frozen=True)
class Passage:
    path: Path
    span: Span
    name: str
    """The dotted definition or the heading; empty for text outside any."""
    text: str


@dataclass(frozen=True)
class Found:
    passages: tuple[Passage, ...]
    """The best first."""
    note: str = ""
    """What the search had to do without, in whole sentences."""


@dataclass(frozen=True, eq=False)
class Vectors:
    rows: "NDArray[np.float32]"
    """One unit vector a text, so that a dot product is a cosine."""
    model: str
    """Vectors compare only with those of the same model."""
