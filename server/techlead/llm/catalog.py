"""Asking an endpoint which model to use, and how much it holds."""

import asyncio
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from techlead.core.errors import ModelError
from techlead.llm.address import Address
from techlead.llm.failures import CallError, explain
from techlead.llm.imports import import_off_loop
from techlead.llm.sizes import billions_in

if TYPE_CHECKING:
    from techlead.llm.connection import Connection

_DEFAULT_WINDOW = 8192
_LOCAL_WINDOW = 4096
"""What Ollama and LM Studio may give a model that they have yet to load."""
_OPTIONAL_LOOKUP_SECONDS = 3
_WINDOW_KEYS = (
    "max_model_len",  # vLLM
    "context_length",  # OpenRouter, Together, Kimi
    "context_window",  # Groq
    "max_context_length",  # Mistral
    "max_input_tokens",  # Anthropic
)
_NOT_FOR_CHAT = re.compile(r"embed|rerank|whisper|transcribe|\btts\b|dall-e|moderation", re.I)
_SERVERS = {
    "llamacpp": "llama.cpp",
    "library": "Ollama",
    "organization_owner": "LM Studio",
    "vllm": "vLLM",
}
"""By the owner that each gives its models."""


@dataclass(frozen=True)
class Listing:
    model: str
    window: int
    offered: tuple[str, ...] = ()
    """All the models that the endpoint lists."""
    server: str | None = None
    """Which of the servers for one's own machine it is."""
    stated_window: int | None = None
    """The window, if the server itself has told it."""
    output_limit: int | None = None
    billions: float | None = None
    """Of parameters."""
    is_embedded: bool = False

    @property
    def is_llama_cpp(self) -> bool:
        return self.server == "llama.cpp"

    @property
    def is_self_hosted(self) -> bool:
        return self.server is not None


async def look_up(
    connection: "Connection",
    address: Address,
    model: str | None,
    window: int | None,
    silence: float,
) -> Listing:
    """Fill in whichever of `model` and `window` the settings leave open."""
    model = model or address.deployment
    if address.is_azure and not model:
        raise ModelError(f"{address.title} needs a deployment: set its name as the model.")
    if model and (address.is_azure or address.is_openai):
        return Listing(
            model, window or await _default_window(address, model), billions=billions_in(model)
        )
    if model:
        page = await _optional_page(connection, "/models")
    else:
        try:
            page = await connection.get("/models", silence)
        except CallError as error:
            raise explain(error, address) from None
    entries = _entries(page, "data", "id")
    model = model or _only_model(list(entries), address)
    entry = entries.get(model) or entries.get(f"{model}:latest") or {}
    if not entry and [e.get("owned_by") for e in entries.values()] == ["llamacpp"]:
        [entry] = entries.values()  # It serves its one model under any name.
    server = _SERVERS.get(str(entry.get("owned_by")))
    if entry and address.host.endswith(":11434"):
        server = "Ollama"
    root = address.url.removesuffix("/v1")
    stated = _size(entry, *_WINDOW_KEYS) or await _loaded_window(connection, root, server, entry)
    window = (
        window or stated or (_LOCAL_WINDOW if server else await _default_window(address, model))
    )
    billions = billions_in(model) or await _stated_billions(connection, root, server, entry)
    return Listing(model, window, tuple(entries), server, stated, _output_limit(entry), billions)


async def chat_models(
    connection: "Connection", address: Address, silence: float
) -> tuple[str, ...]:
    """The names of the endpoint's models, less those that plainly cannot chat."""
    if address.is_azure:  # It lists what could be deployed, and takes only a deployment's name.
        return (address.deployment,) if address.deployment else ()
    try:
        page = await connection.get("/models", silence)
    except CallError as error:
        raise explain(error, address) from None
    names = _entries(page, "data", "id")
    return tuple(sorted(n for n in names if n.isprintable() and not _NOT_FOR_CHAT.search(n)))


async def look_up_embedded(connection: "Connection", model: str, window: int) -> Listing:
    billions = billions_in(model)
    if billions is None:
        for entry in _entries(await _optional_page(connection, "/models"), "data", "id").values():
            billions = await _stated_billions(connection, "", "llama.cpp", entry)
    return Listing(
        model, window, server="llama.cpp", stated_window=window, billions=billions, is_embedded=True
    )


def _only_model(names: list[str], address: Address) -> str:
    chat_models = [name for name in names if "embed" not in name.lower()]
    if len(chat_models) == 1:
        return chat_models[0]
    if not chat_models:
        raise ModelError(f"{address.title} lists no model: load one, or set TECHLEAD_MODEL.")
    listed = ", ".join(f"`{name}`" for name in chat_models[:12] if name.isprintable())
    raise ModelError(
        f"{address.title} has {len(chat_models)} models: set the model (TECHLEAD_MODEL) "
        f"to one of {listed}{' and so on' if len(chat_models) > 12 else ''}."
    )


async def _loaded_window(
    connection: "Connection", root: str, server: str | None, entry: dict[str, Any]
) -> int | None:
    """Ask a local server for the context window that the model is loaded with.

    Local servers run a model with less than it was trained for, and say so in their own API.
    """
    if server == "llama.cpp":
        page = await _optional_page(connection, f"{root}/props")
        return _size(page.get("default_generation_settings"), "n_ctx")
    if server == "LM Studio":
        page = await _optional_page(connection, f"{root}/api/v0/models")
        return _size(_entries(page, "data", "id").get(entry["id"]), "loaded_context_length")
    if server == "Ollama":
        page = await _optional_page(connection, f"{root}/api/ps")
        return _size(_entries(page, "models", "name").get(entry["id"]), "context_length")
    return None


async def _stated_billions(
    connection: "Connection", root: str, server: str | None, entry: dict[str, Any]
) -> float | None:
    if parameters := _size(entry.get("meta"), "n_params"):  # llama.cpp
        return parameters / 1e9
    if server == "Ollama":
        page = await _optional_page(connection, f"{root}/api/tags")
        details = _entries(page, "models", "name").get(entry["id"], {}).get("details")
        label = str(details.get("parameter_size")) if isinstance(details, dict) else ""
        return 1000 if label.endswith("T") else billions_in(label)
    return billions_in(str(entry.get("root")))  # vLLM's is the name of the weights.


def _output_limit(entry: dict[str, Any]) -> int | None:
    # Only Anthropic's `max_tokens` is surely of the reply, and not the whole window.
    anthropic = ["max_tokens"] if "max_input_tokens" in entry else []
    return _size(entry.get("top_provider"), "max_completion_tokens") or _size(
        entry, "max_completion_tokens", "max_output_tokens", *anthropic
    )


async def _optional_page(connection: "Connection", url: str) -> dict[str, Any]:
    """Get a JSON page, or an empty one on failure. The chat call will report what is wrong."""
    try:
        async with asyncio.timeout(_OPTIONAL_LOOKUP_SECONDS):
            page = await connection.get(url, _OPTIONAL_LOOKUP_SECONDS)
    except (CallError, TimeoutError):
        return {}
    return page if isinstance(page, dict) else {}


def _entries(page: object, key: str, name: str) -> dict[str, dict[str, Any]]:
    rows = page.get(key) if isinstance(page, dict) else page
    return {
        row[name]: row
        for row in (rows if isinstance(rows, list) else ())
        if isinstance(row, dict) and isinstance(row.get(name), str)
    }


def _size(entry: object, *keys: str) -> int | None:
    sizes = [entry.get(key) for key in keys] if isinstance(entry, dict) else []
    return next((size for size in sizes if isinstance(size, int) and size > 0), None)


async def _default_window(address: Address, model: str) -> int:
    await import_off_loop("techlead.llm.known_windows")
    from techlead.llm.known_windows import known_window

    return known_window(address.url, model) or _DEFAULT_WINDOW
