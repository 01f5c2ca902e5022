"""A Whisper checkpoint, as Transformers saves it, in the form that faster-whisper loads.

CTranslate2 has a converter of its own, but that needs PyTorch, which is gigabytes.
"""

import json
import shutil
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  It teaches numpy bfloat16.
import numpy as np
from ctranslate2.specs import WhisperSpec
from safetensors.numpy import load_file
from tokenizers import Tokenizer

WEIGHTS = "model.safetensors"
_KEPT = ("tokenizer.json", "preprocessor_config.json")
FILES = ("config.json", "generation_config.json", *_KEPT, WEIGHTS)
_SECONDS_A_TIMESTAMP = 0.02


class _Checkpoint:
    def __init__(self, file: Path) -> None:
        self._tensors = load_file(file)

    def __getitem__(self, name: str) -> Any:
        return self._tensors[f"model.{name}"].astype(np.float32)

    def fill_norm(self, norm: Any, name: str) -> None:
        norm.gamma, norm.beta = self[f"{name}.weight"], self[f"{name}.bias"]

    def fill(self, layer: Any, *names: str) -> None:
        """Fill a layer with the named tensors, stacked into one. Whisper's keys have no bias."""
        weights = [self[f"{name}.weight"] for name in names]
        biases = [
            np.zeros(len(weight), np.float32) if name.endswith("k_proj") else self[f"{name}.bias"]
            for name, weight in zip(names, weights, strict=True)
        ]
        layer.weight, layer.bias = np.concatenate(weights), np.concatenate(biases)

    def fill_attention(self, attention: Any, name: str, *groups: str) -> None:
        self.fill_norm(attention.layer_norm, f"{name}_layer_norm")
        for linear, group in zip(attention.linear, (*groups, "out"), strict=True):
            self.fill(linear, *(f"{name}.{part}_proj" for part in group.split()))


def convert(source: Path, target: Path) -> None:
    """Convert the checkpoint in `source`, which holds FILES, into the folder `target`."""
    config = json.loads((source / "config.json").read_bytes())
    generation = json.loads((source / "generation_config.json").read_bytes())
    sides, checkpoint = ("encoder", "decoder"), _Checkpoint(source / WEIGHTS)
    spec = WhisperSpec(
        *(config[f"{side}_{what}"] for side in sides for what in ("layers", "attention_heads"))
    )
    for side, stack in zip(sides, (spec.encoder, spec.decoder), strict=True):
        stack.position_encodings.encodings = checkpoint[f"{side}.embed_positions.weight"]
        checkpoint.fill_norm(stack.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(stack.layer):
            name = f"{side}.layers.{number}"
            checkpoint.fill_attention(layer.self_attention, f"{name}.self_attn", "q k v")
            if side == "decoder":
                checkpoint.fill_attention(layer.attention, f"{name}.encoder_attn", "q", "k v")
            checkpoint.fill_norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
            checkpoint.fill(layer.ffn.linear_0, f"{name}.fc1")
            checkpoint.fill(layer.ffn.linear_1, f"{name}.fc2")
    checkpoint.fill(spec.encoder.conv1, "encoder.conv1")
    checkpoint.fill(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = checkpoint["decoder.embed_tokens.weight"]
    spec.decoder.projection.weight = spec.decoder.embeddings.weight

    numbers = Tokenizer.from_file(str(source / "tokenizer.json")).get_vocab()
    tokens = sorted(numbers, key=numbers.__getitem__)
    missing = range(config["vocab_size"] - len(tokens))
    spec.register_vocabulary([*tokens, *(f"<|{n * _SECONDS_A_TIMESTAMP:.2f}|>" for n in missing)])
    spec.config.suppress_ids = generation.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = generation.get("begin_suppress_tokens") or []
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.validate()
    spec.optimize(quantization="int8")
    target.mkdir(parents=True, exist_ok=True)
    spec.save(str(target))
    for name in _KEPT:
        shutil.copyfile(source / name, target / name)
