"""The models that have a short name, and where their files are kept."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from techlead.core import folders

Quantization = Literal["Q4_0", "Q8_0"]


@dataclass(frozen=True)
class Gguf:
    """A file that is ready to run."""

    filename: str

    @property
    def filenames(self) -> tuple[str, ...]:
        return (self.filename,)


@dataclass(frozen=True)
class Checkpoint:
    """SmolLM2 weights in safetensors, which are converted after the download."""

    quantization: Quantization

    @property
    def filenames(self) -> tuple[str, ...]:
        return ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")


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
)
STEP_UP = CatalogModel(
    "qwen2.5-coder-7b",
    "Qwen/Qwen2.5-Coder-7B-Instruct-GGUF",
    Gguf("qwen2.5-coder-7b-instruct-q4_k_m.gguf"),
    license="Apache-2.0",
    verdicts_block=True,
)
FALLBACK = CatalogModel(
    "smollm2-1.7b",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct",
    Checkpoint("Q4_0"),
    license="Apache-2.0",
    verdicts_block=True,
    team_rules_block=False,
)
SMOKE_TEST = CatalogModel(
    "smollm2-135m",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    Checkpoint("Q8_0"),
    license="Apache-2.0",
    verdicts_block=False,
)

CATALOG = {model.name: model for model in (DEFAULT, STEP_UP, FALLBACK, SMOKE_TEST)}
