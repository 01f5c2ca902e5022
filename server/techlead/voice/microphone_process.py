"""The child process that holds the microphone open, for as long as its parent wants.

PortAudio lists devices only as it loads, so a new process also finds one plugged in just now.
"""

import base64

import numpy as np

from techlead.core.lifeline import Lifeline
from techlead.voice.sound import RATE

_INSTEAD = "type the command"
_NO_MICROPHONE = (
    "No microphone can be opened where Tech Lead runs, as is usual in a remote workspace: "
    f"connect and allow one, or {_INSTEAD}."
)


def _record(lifeline: Lifeline) -> str:
    """Report blocks of sound until recording fails, and return the message for the user."""
    try:
        import sounddevice
    except OSError:
        return f"Recording needs PortAudio: install it (on Debian, libportaudio2), or {_INSTEAD}."
    except Exception:  # Its own class of error cannot be named before it is imported.
        return _NO_MICROPHONE
    try:
        try:
            sounddevice.check_input_settings(channels=1, dtype="int16", samplerate=RATE)
            rate = RATE
        except sounddevice.PortAudioError:
            rate = int(sounddevice.query_devices(kind="input")["default_samplerate"])
        with sounddevice.InputStream(rate, channels=1, dtype="int16") as stream:
            while True:
                block = stream.read(rate // 10)[0][:, 0]
                places = np.arange(RATE // 10) * rate / RATE
                samples = np.interp(places, np.arange(len(block)), block).astype(np.int16)
                lifeline.report("sound", samples=base64.b64encode(samples.tobytes()).decode())
    except (sounddevice.PortAudioError, ValueError):
        return _NO_MICROPHONE


def main() -> None:
    lifeline = Lifeline()
    lifeline.report("unusable", message=_record(lifeline))
    lifeline.wait()


if __name__ == "__main__":
    main()
