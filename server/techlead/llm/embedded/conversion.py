"""Turning a SmolLM checkpoint into a GGUF file, a tensor at a time and without torch."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  Registers bfloat16 with numpy.
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from techlead.llm.embedded.catalog import Checkpoint, Family, Quantization

_ROWS_AT_ONCE = 1024
# SmolLM3's own template has it think, and puts the date and a preamble before every prompt.
# It answers at once after an empty thought.
_WITHOUT_THINKING = (
    "{%- for message in messages -%}"
    "{{- '<|im_start|>' + message.role + '\\n' -}}"
    "{%- if message.role == 'assistant' -%}{{- '<think>\\n\\n</think>\\n' -}}{%- endif -%}"
    "{{- message.content + '<|im_end|>\\n' -}}"
    "{%- endfor -%}"
    "{%- if add_generation_prompt -%}"
    "{{- '<|im_start|>assistant\\n<think>\\n\\n</think>\\n' -}}"
    "{%- endif -%}"
)


@dataclass(frozen=True)
class _Layout:
    """What llama.cpp must be told about a family of models."""

    architecture: gguf.MODEL_ARCH
    pre_tokenizer: str
    chat_template: str | None = None
    """In place of the checkpoint's own."""


_LAYOUTS: dict[Family, _Layout] = {
    "SmolLM2": _Layout(gguf.MODEL_ARCH.LLAMA, "smollm"),
    "SmolLM3": _Layout(gguf.MODEL_ARCH.SMOLLM3, "smaug-bpe", _WITHOUT_THINKING),
}


@dataclass(frozen=True)
class _Tensor:
    shard: Path
    name: str
    shape: tuple[int, ...]
    kind: gguf.GGMLQuantizationType
    """What it is stored as in the GGUF file."""


def convert(
    source: Checkpoint, shards: Sequence[Path], output: Path, on_progress: Callable[[float], None]
) -> None:
    """Convert `shards`, which have their JSON files beside them, reporting the fraction done."""
    folder, layout = shards[0].parent, _LAYOUTS[source.family]
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    tensors = [tensor for shard in shards for tensor in _tensors_in(shard, source.quantization)]
    writer = gguf.GGUFWriter(output, gguf.MODEL_ARCH_NAMES[layout.architecture])
    try:
        _add_shape(writer, config)
        _add_tokenizer(writer, folder, layout)
        _add_tensor_index(writer, tensors, config, layout)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for done, tensor in enumerate(tensors):
            on_progress(done / len(tensors))
            writer.write_tensor_data(_converted(tensor, config))
    finally:
        writer.close()


def _tensors_in(shard: Path, quantization: Quantization) -> Iterator[_Tensor]:
    with safe_open(shard, framework="numpy") as checkpoint:
        names = checkpoint.keys()
        for name in names:
            shape = tuple(checkpoint.get_slice(name).get_shape())
            # The embeddings double as the output layer, which suffers most from four bits.
            matrix_kind = "Q8_0" if "embed_tokens" in name else quantization
            kind = gguf.GGMLQuantizationType[matrix_kind if len(shape) > 1 else "F32"]
            yield _Tensor(shard, name, shape, kind)


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, layout: _Layout) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))
    added, types = tokenizer["added_tokens"], gguf.TokenType
    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in added}
    kinds = {
        token["content"]: types.CONTROL if token["special"] else types.USER_DEFINED
        for token in added
    }
    tokens = sorted(ids, key=ids.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(layout.pre_tokenizer)
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.get(token, types.NORMAL) for token in tokens])
    special = gguf.SpecialVocab(folder, load_merges=True)
    special.chat_template = layout.chat_template or special.chat_template
    special.add_special_token["bos"] = False
    special.add_to_gguf(writer)


def _add_tensor_index(
    writer: gguf.GGUFWriter, tensors: list[_Tensor], config: dict[str, Any], layout: _Layout
) -> None:
    new_names = gguf.get_tensor_name_map(layout.architecture, config["num_hidden_layers"])
    for tensor in tensors:
        new_name = new_names.get_name(tensor.name, try_suffixes=(".weight",))
        if new_name is None:
            raise ValueError(f"the checkpoint has an unknown tensor, {tensor.name}")
        size = math.prod(gguf.quant_shape_to_byte_shape(tensor.shape, tensor.kind))
        writer.add_tensor_info(new_name, tensor.shape, np.dtype(np.float32), size, tensor.kind)


def _converted(tensor: _Tensor, config: dict[str, Any]) -> NDArray[Any]:
    # Opened for each tensor, since what has been read stays in memory until the shard is closed.
    with safe_open(tensor.shard, framework="numpy") as checkpoint:
        weight = checkpoint.get_tensor(tensor.name)
    if "q_proj" in tensor.name:
        weight = _interleave_rotary(weight, config["num_attention_heads"])
    elif "k_proj" in tensor.name:
        weight = _interleave_rotary(weight, config["num_key_value_heads"])
    parts = np.array_split(weight, math.ceil(len(weight) / _ROWS_AT_ONCE))
    return np.concatenate([gguf.quantize(part.astype(np.float32), tensor.kind) for part in parts])


def _interleave_rotary(weight: NDArray[Any], heads: int) -> NDArray[Any]:
    """Reorder each head's rows from two rotary halves to llama.cpp's adjacent pairs."""
    rows, columns = weight.shape
    halves = weight.reshape(heads, 2, rows // heads // 2, columns)
    return halves.transpose(0, 2, 1, 3).reshape(rows, columns)
