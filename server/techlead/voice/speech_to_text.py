"""From a microphone or an audio file to text."""

import asyncio
import base64
from pathlib import Path

import psutil

from techlead.core.child import Child
from techlead.core.errors import InputError, ModelError
from techlead.core.extras import require_extra
from techlead.core.folders import cache_folder
from techlead.core.host import Host, Notice, Progress
from techlead.core.user_settings import VoiceSettings
from techlead.llm.address import Address
from techlead.llm.gateway import Gateway
from techlead.voice.microphone import record
from techlead.voice.sound import as_wav

_MOST_THREADS = 4


async def transcribe(
    source: Path | asyncio.Event, hint: str, voice: VoiceSettings, gateway: Gateway, host: Host
) -> str:
    """Turn speech into text.

    `source` is a file, or the event that releases the microphone. `hint` has likely words.
    """
    if isinstance(source, Path) and not await asyncio.to_thread(source.is_file):
        raise InputError(f"There is no file {source}: check the name of the audio file.")
    require_extra("voice")
    sound = b"" if isinstance(source, Path) else await record(source, host)
    host.emit(Progress("Transcribing"))
    arguments = {
        "file": str(Path.cwd() / source) if isinstance(source, Path) else None,
        "sound": base64.b64encode(sound).decode(),
        "is_local": voice.base_url is None,
        "model": voice.model,
        "language": voice.language,
        "hint": hint,
        "cache": str(cache_folder() / "speech"),
        "threads": min(psutil.cpu_count(logical=False) or 1, _MOST_THREADS),
    }
    child = await Child.start(f"{__package__}.speech_to_text_process", arguments)
    try:
        text, speech = await _follow(child, host)
    finally:
        await child.stop()
    if voice.base_url is not None:
        host.emit(Progress(f"Transcribing at {Address.parse(voice.base_url).host}"))
        text = await gateway.transcribe(as_wav(speech), hint)
    if not any(map(str.isalnum, text)):
        raise InputError("No words could be made out: say it again, or type the command.")
    return " ".join(text.split())


async def _follow(child: Child, host: Host) -> tuple[str, bytes]:
    """Pass on the child's reports, and return the text or, for an endpoint, the sound."""
    speech = bytearray()
    while report := await child.next_report():
        match report["kind"]:
            case "done":
                return report["text"], bytes(speech)
            case "sound":
                speech += base64.b64decode(report["samples"])
            case "progress":
                host.emit(Progress(report["message"], report.get("fraction")))
            case "notice":
                host.emit(Notice(report["message"]))
            case "unusable":
                raise InputError(report["message"])
            case _:
                raise ModelError(report["message"])
    raise ModelError(
        f"The speech model failed ({await child.cause_of_death()}): check `voice.model`, "
        f"or delete {cache_folder() / 'speech'} to have it fetched again."
    )
