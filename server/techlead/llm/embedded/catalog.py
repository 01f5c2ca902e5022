"""The models that have a short name, and where their files are kept."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from techlead.core import folders

Quantization = Literal["Q4_0", "Q8_0"]
Family = Literal["SmolLM2", "SmolLM3"]


@dataclass(frozen=True)
class Gguf:
    """A file that is ready to run."""

    filename: str

    @property
    def filenames(self) -> tuple[str, ...]:
        return (self.filename,)


@dataclass(frozen=True)
class Checkpoint:
    """SmolLM weights in safetensors, which are converted after the download."""

    family: Family
    quantization: Quantization
    shards: tuple[str, ...] = ("model.safetensors",)

    @property
    def filenames(self) -> tuple[str, ...]:
        return ("config.json", "tokenizer.json", "tokenizer_config.json", *self.shards)


@dataclass(frozen=True)
class CatalogModel:
    name: str
    repository: str
    source: Gguf | Checkpoint
    license: str
    verdicts_block: bool
    """Whether it may refuse a change as the judge. docs/embedded-model.md has the grounds."""
    team_rules_block: bool = True
    """Whether that goes for a team's own rules too."""
    thinks_as_published: bool = False
    """It thinks before it answers, except in the file that Tech Lead converts."""
    joins_line_breaks: bool = False
    """Its tokenizer makes one token of a line break and the punctuation before it."""

    @property
    def path(self) -> Path:
        """Where the GGUF file is kept. It exists only once it is whole."""
        return folders.cache_folder() / "models" / f"{self.name}.gguf"


DEFAULT = CatalogModel(
    "qwen2.5-coder-1.5b",
    "Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF",
    Gguf("qwen2.5-coder-1.5b-instruct-q4_k_m.gguf"),
    license="Apache-2.0",
    verdicts_block=True,
    joins_line_breaks=True,
)
STEP_UP = CatalogModel(
    "qwen2.5-coder-7b",
    "Qwen/Qwen2.5-Coder-7B-Instruct-GGUF",
    Gguf("qwen2.5-coder-7b-instruct-q4_k_m.gguf"),
    license="Apache-2.0",
    verdicts_block=True,
    joins_line_breaks=True,
)
FALLBACK = CatalogModel(
    "smollm2-1.7b",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct",
    Checkpoint("SmolLM2", "Q4_0"),
    license="Apache-2.0",
    verdicts_block=True,
    team_rules_block=False,
)
SMOLLM3 = CatalogModel(
    "smollm3-3b",
    "HuggingFaceTB/SmolLM3-3B",
    Checkpoint(
        "SmolLM3", "Q4_0", ("model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors")
    ),
    license="Apache-2.0",
    verdicts_block=False,
    thinks_as_published=True,
    joins_line_breaks=True,
)
SMOKE_TEST = CatalogModel(
    "smollm2-135m",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    Checkpoint("SmolLM2", "Q8_0"),
    license="Apache-2.0",
    verdicts_block=False,
)

CATALOG = {model.name: model for model in (DEFAULT, STEP_UP, FALLBACK, SMOLLM3, SMOKE_TEST)}
