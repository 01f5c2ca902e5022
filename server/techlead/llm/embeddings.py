"""Vectors from an endpoint's embeddings API."""

import asyncio
import math
from typing import TYPE_CHECKING, Any

from techlead.core.errors import ModelError
from techlead.llm.address import Address
from techlead.llm.budget import Budget
from techlead.llm.failures import CallError, explain
from techlead.llm.tokens import count_tokens

if TYPE_CHECKING:
    from techlead.llm.connection import Connection

_BACKOFF_SECONDS = 0.5


async def ask_for_vectors(
    connection: "Connection",
    address: Address,
    budget: Budget,
    model: str,
    texts: list[str],
    silence: float,
) -> list[list[float]]:
    """One vector for each of `texts`, which are already masked."""
    # OpenAI refuses an empty text.
    body = {"model": model, "input": [text or " " for text in texts], "encoding_format": "float"}
    tokens = sum(map(count_tokens, texts))

    async def attempt() -> Any:
        with budget.call(tokens):
            reply = await connection.embed(body, silence)
        budget.charge(tokens, 0)
        return reply

    try:
        async with budget.waiting():
            try:
                reply = await attempt()
            except CallError as error:
                if not error.is_transient or error.retry_after:
                    raise
                await asyncio.sleep(_BACKOFF_SECONDS)
                reply = await attempt()
    except CallError as error:
        if error.status in (400, 404, 405, 501):
            raise _no_vectors(address, model, f" (HTTP {error.status})") from None
        raise explain(error, address) from None
    if rows := _rows_in(reply, len(texts)):
        return rows
    raise _no_vectors(address, model, "")


def _rows_in(reply: Any, count: int) -> list[list[float]] | None:
    try:
        items = sorted(reply["data"], key=lambda item: item.get("index") or 0)
        rows = [item["embedding"] for item in items]
        is_sound = all(row and len(row) == len(rows[0]) and math.isfinite(sum(row)) for row in rows)
    except (AttributeError, KeyError, TypeError, OverflowError):
        return None
    return rows if is_sound and len(rows) == count else None


def _no_vectors(address: Address, model: str, detail: str) -> ModelError:
    return ModelError(
        f"{address.title} gave no embeddings from `{model}`{detail}: "
        "correct `embedding_model`, or unset it to use the local model."
    )
