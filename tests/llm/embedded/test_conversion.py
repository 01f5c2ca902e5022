"""From a checkpoint in two shards on the hub to a model that llama.cpp runs."""

import json

import gguf
import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import load_file, save

from techlead.core.user_settings import UserSettings
from techlead.llm.embedded.catalog import SMOLLM3
from techlead.llm.models import Models
from tests.support.model_processes import RecordingHost, call

ADDED = ["<think>", "</think>", *(f"<reserved {n}>" for n in range(1100))]


@pytest.fixture
def weights(hub, checkpoint, gguf_file):
    """Offers a SmolLM3, whose added tokens are not in its vocabulary, and returns its weights."""
    config, tokenizer = (json.loads(checkpoint[name]) for name in ("config.json", "tokenizer.json"))
    tokenizer["added_tokens"] += [
        {"id": n, "content": word, "special": "reserved" in word}
        for n, word in enumerate(ADDED, config["vocab_size"])
    ]
    config["vocab_size"] += len(ADDED)
    config |= {"num_attention_heads": 2, "num_key_value_heads": 1}
    width, random = config["hidden_size"], np.random.default_rng(0)
    shapes = {
        "model.embed_tokens.weight": (config["vocab_size"], width),
        **{f"model.layers.0.self_attn.{part}_proj.weight": (width // 2, width) for part in "kv"},
    }
    second = {name: random.normal(size=s).astype(ml_dtypes.bfloat16) for name, s in shapes.items()}
    whole = load_file(gguf_file.with_name("model.safetensors"))
    first = {name: weight for name, weight in whole.items() if name not in second}
    files = {
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "tokenizer_config.json": checkpoint["tokenizer_config.json"],
    }
    shards = dict(zip(SMOLLM3.source.shards, (save(first), save(second)), strict=True))
    hub.offer(SMOLLM3, files | shards)
    return first | second


async def test_smollm3_is_converted_whole_and_does_not_think(weights, embedded):
    async with embedded("smollm3-3b").use(RecordingHost()) as served:

        def ask(path, body):
            return json.loads(call(served, path, body, key=served.api_key)[2])

        messages = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "def"}]
        begun = ask("/apply-template", {"messages": messages})["prompt"]
        assert begun.endswith("Hi<|im_end|>\n<|im_start|>assistant\n<think>\n\n</think>\ndef")
        assert len(ask("/tokenize", {"content": "<think>", "add_special": True})["tokens"]) == 1
        models = Models(UserSettings(model="smollm3-3b"))
        profile = await models.open(RecordingHost()).profile("writer")
        await models.close()

    assert profile.is_slow
    assert profile.continues
    assert profile.line_end == "\n"
    assert not profile.verdicts_block
    assert not SMOLLM3.path.with_suffix(".partial").exists()
    stored = {
        tensor.name: gguf.dequantize(tensor.data, tensor.tensor_type)
        for tensor in gguf.GGUFReader(SMOLLM3.path).tensors
    }
    embeddings = weights["model.embed_tokens.weight"].astype(np.float32)
    np.testing.assert_allclose(stored["token_embd.weight"], embeddings, atol=0.03)
    keys = weights["model.layers.0.self_attn.k_proj.weight"].astype(np.float32)
    np.testing.assert_allclose(stored["blk.0.attn_k.weight"][:4], keys[[0, 16, 1, 17]], atol=0.5)
