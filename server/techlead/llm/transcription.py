"""Text from an endpoint's transcription API."""

from typing import TYPE_CHECKING

from techlead.core.errors import ModelError
from techlead.core.user_settings import VoiceSettings
from techlead.llm.address import Address
from techlead.llm.budget import Budget
from techlead.llm.failures import CallError, explain

if TYPE_CHECKING:
    from techlead.llm.connection import Connection

_DEFAULT_MODEL = "whisper-1"


async def ask_for_transcript(
    connection: "Connection",
    address: Address,
    budget: Budget,
    voice: VoiceSettings,
    wav: bytes,
    hint: str,
    silence: float,
) -> str:
    """Have the endpoint transcribe `wav`. `hint` is already masked."""
    model = voice.model or _DEFAULT_MODEL
    fields = {"model": model, "language": voice.language, "prompt": hint}
    remedy = "correct `voice.base_url`, `voice.model` or `voice.api_key`."
    try:
        async with budget.waiting():
            with budget.call(0):
                reply = await connection.transcribe(fields, wav, silence)
    except CallError as error:
        if error.status in (400, 401, 403, 404, 405, 501):
            raise ModelError(
                f"{address.title} did not transcribe with `{model}` (HTTP {error.status}): {remedy}"
            ) from None
        raise explain(error, address) from None
    match reply:
        case {"text": str(text)}:
            return text
    raise ModelError(f"{address.title} answered with no transcript: {remedy}")
