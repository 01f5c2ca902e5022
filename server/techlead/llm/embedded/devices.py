"""Whether a running model is on a GPU or the CPU.

llama.cpp puts as many layers on a GPU as fit, which may be none, and tells only its log.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

GPUS_HIDDEN = {
    "CUDA_VISIBLE_DEVICES": "-1",
    "HIP_VISIBLE_DEVICES": "-1",
    "GGML_DISABLE_VULKAN": "1",
    "GGML_METAL_DEVICES": "0",
}
"""The variables that keep llama.cpp from each kind of GPU, whose driver may crash at a touch."""
_OFFLOADED = re.compile(r"offloaded (\d+)/(\d+) layers to GPU")
_HOLDS_WEIGHTS = re.compile(r"([^\s_]+)(?:_Mapped|_Private)? model buffer size = +(?!0\.00 )\d")


@dataclass(frozen=True)
class Placement:
    """Where a model's layers are."""

    device: str
    """In words that can follow "runs on"."""
    shortfall: str | None = None
    """Why a GPU does less of the work than it might."""

    def write(self, card: Path, address: str) -> None:
        """Leave it beside the card, since an older Tech Lead refuses a card with a new field."""
        card.with_suffix(".device").write_text(json.dumps({address: asdict(self)}))

    @classmethod
    def read(cls, card: Path, address: str) -> Self | None:
        """None unless it was left by the server at `address`."""
        try:
            return cls(**json.loads(card.with_suffix(".device").read_bytes())[address])
        except (OSError, KeyError, TypeError, ValueError):
            return None


def placement_in(log: str, gpus: Mapping[str, str]) -> Placement | None:
    """What llama.cpp's log of a start says, if it does. `gpus` has descriptions by name."""
    counts = _OFFLOADED.findall(log)
    if not counts:
        return None
    offloaded, layers = map(int, counts[-1])
    if not offloaded:
        return Placement("the CPU", f"{' and '.join(gpus.values())} had too little free memory")
    holders = _HOLDS_WEIGHTS.findall(log)
    used = " and ".join(f"{gpu} ({name})" for name, gpu in gpus.items() if name in holders)
    if not used:
        return None
    if offloaded < layers:
        shortfall = f"only {offloaded} of its {layers} layers fit in the GPU's free memory"
        return Placement(f"{used} and the CPU", shortfall)
    return Placement(used)
