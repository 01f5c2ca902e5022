"""The child process that decodes sound, makes sure that it is speech, and transcribes it."""

import base64
from pathlib import Path
from typing import Any

import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.vad import VadOptions, get_speech_timestamps

from techlead.core.errors import InputError, ModelError
from techlead.core.lifeline import Lifeline
from techlead.voice.decoding import decode
from techlead.voice.sound import BYTES_A_SECOND
from techlead.voice.store import DEFAULT, model_folder

_SILENT_PEAK = 0.002
_LEAST_MEAN_LOG_PROBABILITY = -1.0
"""Whisper's own mark of a failed transcription."""
_MOST_TOKENS = 160


def _recognize(lifeline: Lifeline) -> None:
    arguments = lifeline.arguments
    samples = (
        decode(Path(arguments["file"]))
        if arguments["file"]
        else base64.b64decode(arguments["sound"])
    )
    sound = np.frombuffer(samples, np.int16).astype(np.float32) / 32768
    # Given no speech, Whisper makes some up.
    if np.abs(sound).max(initial=0) < _SILENT_PEAK:
        raise InputError("There was only silence: check that the microphone is on, and speak.")
    if not get_speech_timestamps(sound, VadOptions(min_speech_duration_ms=200)):
        raise InputError("There was noise, but no speech: say it again, nearer the microphone.")
    if arguments["is_local"]:
        lifeline.report("done", text=_transcribe(sound, lifeline))
        return
    for start in range(0, len(samples), BYTES_A_SECOND):
        second = samples[start : start + BYTES_A_SECOND]
        lifeline.report("sound", samples=base64.b64encode(second).decode())
    lifeline.report("done", text="")


def _transcribe(sound: Any, lifeline: Lifeline) -> str:
    arguments = lifeline.arguments
    name, cache = arguments["model"] or DEFAULT, Path(arguments["cache"])
    try:
        folder = model_folder(name, cache, lifeline.report)
    except OSError as error:
        raise ModelError(
            f"Cannot write the speech model to {cache} ({error.strerror or error}): "
            "make room there, or set TECHLEAD_HOME to another folder."
        ) from None
    lifeline.report("progress", message="Transcribing")
    model = WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=arguments["threads"])
    if (language := arguments["language"]) not in model.supported_languages:
        raise InputError(
            f"{name} does not know the language `{language}`: correct `voice.language`."
        )
    segments, _ = model.transcribe(
        sound,
        language=language,
        initial_prompt=arguments["hint"],
        temperature=0,
        without_timestamps=True,
        max_new_tokens=_MOST_TOKENS,
    )
    heard = list(segments)
    if any(segment.avg_logprob < _LEAST_MEAN_LOG_PROBABILITY for segment in heard):
        return ""
    return "".join(segment.text for segment in heard)


def main() -> None:
    lifeline = Lifeline()
    try:
        _recognize(lifeline)
    except InputError as error:
        lifeline.report("unusable", message=str(error))
    except ModelError as error:
        lifeline.report("failed", message=str(error))
    lifeline.wait()


if __name__ == "__main__":
    main()
