"""The process that serves a GGUF file on loopback, through llama.cpp's server, until idle."""

import json
import os
import secrets
import sys
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from techlead.llm.embedded.devices import GPUS_HIDDEN, Placement, placement_in
from techlead.llm.embedded.sharing import Card, LeaseServer

# Enough to keep the writer's and the judge's prompts warm while they take turns.
_PROMPT_CACHE_MIB = 1024
_WARNINGS_AND_ERRORS, _WHERE_LAYERS_GO = 2, 4
_TOKENS_MATCHED, _TOKENS_GUESSED = 3, 4


def main() -> None:
    orders, key = json.load(sys.stdin), secrets.token_urlsafe(32)
    card = Path(orders["card"])
    lock = FileLock(card.with_suffix(".lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return
    if failure := orders.get("failure"):
        os.environ.update(GPUS_HIDDEN)
    gpus = {} if failure else _gpus()
    server, leases = _serve(orders, key, on_gpu=bool(gpus)), LeaseServer(key)
    address = server.listening_address
    window = _window_at(address, key)
    if not gpus:
        shortfall = f"it failed to start with GPUs allowed ({failure})" if failure else None
        Placement("the CPU", shortfall).write(card, address)
    elif placement := placement_in(_end_log(card.with_suffix(".log")), gpus):
        placement.write(card, address)
    Card(address, key, window, leases.port).write(card)
    try:
        leases.wait_until_idle(orders["idle"])
        card.unlink(missing_ok=True)
    finally:
        os._exit(0)  # llama.cpp's threads would keep it alive.


def _gpus() -> dict[str, str]:
    """The description of each GPU that this build of llama.cpp can use, by its name."""
    import xllamacpp  # type: ignore[import-untyped]

    types = xllamacpp.ggml_backend_dev_type
    return {
        device["name"]: device["description"]
        for device in xllamacpp.get_device_info()
        if device["type"]
        in (types.GGML_BACKEND_DEVICE_TYPE_GPU, types.GGML_BACKEND_DEVICE_TYPE_IGPU)
    }


def _end_log(log: Path) -> str:
    """Return the log so far, and keep no more: at that level it grows with every request."""
    with Path(os.devnull).open("wb") as nowhere:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(nowhere.fileno(), stream.fileno())
    return log.read_text(errors="replace")


def _serve(orders: dict[str, Any], key: str, *, on_gpu: bool) -> Any:
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = orders["path"]
    params.model_alias = {orders["name"]}
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [key]
    params.ui = False
    params.endpoint_slots = False
    params.cors_origins = ""
    params.cors_credentials = False
    params.n_ctx = orders["window"]
    params.n_parallel = 1
    params.cache_ram_mib = _PROMPT_CACHE_MIB
    if on_gpu:
        # llama.cpp fits the layers to the free memory only while `n_gpu_layers` is left unset.
        params.fit_params = True
        params.verbosity = _WHERE_LAYERS_GO
    else:
        # No layers is not enough: it would still send large batches to a GPU.
        params.split_mode, params.main_gpu = xllamacpp.llama_split_mode.LLAMA_SPLIT_MODE_NONE, -1
        params.n_gpu_layers = 0
        params.verbosity = _WARNINGS_AND_ERRORS
    # An edit repeats much of its prompt. A processor checks a short guess at little cost.
    kinds, drafting = xllamacpp.common_speculative_type, params.speculative
    drafting.types = [kinds.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
    drafting.ngram_simple.size_n, drafting.ngram_simple.size_m = _TOKENS_MATCHED, _TOKENS_GUESSED
    if hasattr(os, "sched_getaffinity"):
        # llama.cpp counts the machine's cores, and crawls if it may use fewer than that.
        allowed = len(os.sched_getaffinity(0))
        if allowed < (os.cpu_count() or 0):
            params.cpuparams.n_threads = params.cpuparams_batch.n_threads = allowed
    return xllamacpp.Server(params)


def _window_at(address: str, key: str) -> int:
    """Ask the server for its context window, which is capped at what the model was trained on."""
    connection = HTTPConnection(urlsplit(address).netloc, timeout=30)
    connection.request("GET", "/props", headers={"Authorization": f"Bearer {key}"})
    properties = json.load(connection.getresponse())
    connection.close()
    return int(properties["default_generation_settings"]["n_ctx"])


if __name__ == "__main__":
    main()
