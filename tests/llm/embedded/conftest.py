"""A model hub on loopback, and a model small enough to convert and serve in a moment."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import ml_dtypes
import numpy as np
import pytest
from gguf.vocab import bytes_to_unicode
from safetensors.numpy import save

from techlead.llm.embedded.catalog import FALLBACK, SMOKE_TEST
from techlead.llm.embedded.conversion import convert
from techlead.llm.embedded.runner import EmbeddedModel

WIDTH = 64
CHAT_TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


@pytest.fixture(scope="session")
def checkpoint() -> dict[str, bytes]:
    """The files of a one-layer SmolLM2 with random weights."""
    control = ["<|im_start|>", "<|im_end|>"]
    vocabulary = [*control, *bytes_to_unicode().values(), "ab"]
    layer = "model.layers.0"
    shapes = {
        "model.embed_tokens": (len(vocabulary), WIDTH),
        "model.norm": (WIDTH,),
        f"{layer}.input_layernorm": (WIDTH,),
        f"{layer}.post_attention_layernorm": (WIDTH,),
        **{f"{layer}.self_attn.{part}_proj": (WIDTH, WIDTH) for part in "qkvo"},
        **{f"{layer}.mlp.{part}_proj": (WIDTH, WIDTH) for part in ("gate", "up", "down")},
    }
    random = np.random.default_rng(0)
    weights = {
        f"{name}.weight": random.normal(size=shape).astype(ml_dtypes.bfloat16)
        for name, shape in shapes.items()
    }
    documents = {
        "config.json": {
            "num_hidden_layers": 1,
            "max_position_embeddings": 2048,
            "hidden_size": WIDTH,
            "intermediate_size": WIDTH,
            "num_attention_heads": 1,
            "num_key_value_heads": 1,
            "rope_theta": 10000.0,
            "rms_norm_eps": 1e-5,
            "vocab_size": len(vocabulary),
        },
        "tokenizer.json": {
            "model": {"vocab": {word: n for n, word in enumerate(vocabulary)}, "merges": ["a b"]},
            "added_tokens": [
                {"id": n, "content": word, "special": True} for n, word in enumerate(control)
            ],
        },
        "tokenizer_config.json": {
            "bos_token": control[0],
            "eos_token": control[1],
            "chat_template": CHAT_TEMPLATE,
        },
    }
    files = {name: json.dumps(document).encode() for name, document in documents.items()}
    return files | {"model.safetensors": save(weights)}


@pytest.fixture(scope="session")
def gguf_file(checkpoint, tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkpoint")
    for name, content in checkpoint.items():
        (folder / name).write_bytes(content)
    shards = [folder / "model.safetensors"]
    convert(SMOKE_TEST.source, shards, folder / "tiny.gguf", lambda done: None)
    return folder / "tiny.gguf"


class Hub(ThreadingHTTPServer):
    """Answers 403 for every repository that it was not given."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files: dict[str, bytes] = {}
        self.requests: list[tuple[str, str, str | None]] = []
        self.status: int | None = None
        self.claims: dict[str, str | None] = {}
        """Headers to send in place of the true ones."""
        self.honors_ranges = True
        self.cuts = 0
        """How many downloads break off half way."""
        self.flowing = threading.Event()
        """While this is clear, downloads stall half way."""
        self.flowing.set()

    def offer(self, model, files):
        for name, content in files.items():
            self.files[f"/{model.repository}/resolve/main/{name}"] = content

    @property
    def ranges(self):
        """The Range header of each download."""
        return [wanted for method, _, wanted in self.requests if method == "GET"]

    def handle_error(self, request, client_address):
        """Ignore it, since clients are killed on purpose here."""


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        hub, wanted = self.server, self.headers["Range"]
        hub.requests.append((self.command, self.path, wanted))
        if hub.status or self.path not in hub.files:
            self.send_error(hub.status or 403)
            return
        content = hub.files[self.path]
        start = int(wanted[6:-1]) if wanted and hub.honors_ranges else 0
        body = content[start:]
        self.send_response(206 if start else 200)
        truths = {
            "Content-Length": str(len(body)),
            "ETag": f'"{hashlib.sha256(content).hexdigest()}"',
            "X-Repo-Commit": "0" * 40,
        }
        for name, value in (truths | hub.claims).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[: len(body) // 2])
            hub.flowing.wait()
            if hub.cuts:
                hub.cuts -= 1
            else:
                self.wfile.write(body[len(body) // 2 :])


@pytest.fixture(autouse=True)
def hub(checkpoint, monkeypatch, tmp_path):
    server = Hub()
    server.offer(FALLBACK, checkpoint)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in ("HF_TOKEN", "HF_HUB_OFFLINE"):
        monkeypatch.delenv(name, raising=False)
    yield server
    server.flowing.set()
    server.shutdown()
    server.server_close()


@pytest.fixture
async def embedded():
    """Makes models, and closes them after the test."""
    made = []

    def make(name=None, **options):
        made.append(EmbeddedModel(name and str(name), **options))
        return made[-1]

    yield make
    for model in made:
        await model.close()
