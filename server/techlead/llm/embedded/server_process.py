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

from techlead.llm.embedded.sharing import Card, LeaseServer

# Enough to keep the writer's and the judge's prompts warm while they take turns.
_PROMPT_CACHE_MIB = 1024
_WARNINGS_AND_ERRORS = 2
_TOKENS_MATCHED, _TOKENS_GUESSED = 3, 4


def main() -> None:
    orders, key = json.load(sys.stdin), secrets.token_urlsafe(32)
    card = Path(orders["card"])
    lock = FileLock(card.with_suffix(".lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return
    server, leases = _serve(orders, key), LeaseServer(key)
    address = server.listening_address
    Card(address, key, _window_at(address, key), leases.port).write(card)
    try:
        leases.wait_until_idle(orders["idle"])
        card.unlink(missing_ok=True)
    finally:
        os._exit(0)  # llama.cpp's threads would keep it alive.


def _serve(orders: dict[str, Any], key: str) -> Any:
    import xllamacpp  # type: ignore[import-untyped]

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
