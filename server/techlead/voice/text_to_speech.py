"""A short result, in the system's voice."""

import asyncio
import contextlib
import re
import shutil
import subprocess
import textwrap

from techlead.core.host import Host, Notice
from techlead.core.results import AnswerResult, Result

_LONGEST = 300
_SECONDS = 60
_WINDOWS = (
    "Add-Type -AssemblyName System.Speech; "
    "(New-Object System.Speech.Synthesis.SpeechSynthesizer).Speak([Console]::In.ReadToEnd())"
)
# Each reads its standard input, so that no text can pass for an option.
_VOICES = (
    ("say",),
    ("espeak-ng", "--stdin"),
    ("espeak", "--stdin"),
    ("spd-say", "--wait", "--pipe-mode"),
    ("powershell.exe", "-NoProfile", "-Command", _WINDOWS),
)


def speakable(markdown: str) -> str:
    """Its first sentences, without code or marks."""
    prose = re.sub(r"(?ms)^(`{3,}).*?(^\1|\Z)", " ", markdown)
    prose = re.sub(r"(?m)^(?:async def|def|class|>>>) .*$", " ", prose)
    words = re.sub(r"[^\w\s.,:;?'%()/-]|_", " ", prose)
    short = textwrap.shorten(words, _LONGEST, placeholder="")
    return short if short.endswith(".") or ". " not in short else short[: short.rindex(". ") + 1]


async def speak(result: Result, host: Host) -> None:
    said = result.reply if isinstance(result, AnswerResult) and result.status == "ok" else ""
    if not (text := speakable(said or result.reason)):
        return
    found = ([program, *rest] for name, *rest in _VOICES if (program := shutil.which(name)))
    if (words := next(found, None)) is None:
        host.emit(Notice("This machine has no voice: install espeak-ng.", warning=True))
    elif await _status_of(words, text):
        host.emit(Notice(f"{words[0]} could not speak: check the sound output.", warning=True))


async def _status_of(words: list[str], text: str) -> int | None:
    process = await asyncio.create_subprocess_exec(
        *words, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(process.communicate(f"{text}\n".encode()), _SECONDS)
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    return process.returncode
