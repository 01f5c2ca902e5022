"""Decoding an audio file. Imported only in the child process."""

from pathlib import Path

import av

from techlead.core.errors import InputError
from techlead.voice.sound import BYTES_A_SECOND, MAX_SECONDS, RATE

# FFmpeg also reads playlists, which would have it open other files and addresses.
_OPTIONS = {"format_whitelist": "wav,mp3,flac,ogg,mov,matroska,aac,aiff,caf"}


def decode(path: Path) -> bytes:
    """Decode a file into samples, stopping at the length limit so that a long one fails fast."""
    samples = bytearray()
    resampler = av.AudioResampler("s16", "mono", RATE)
    try:
        with path.open("rb") as stream, av.open(stream, "r", options=_OPTIONS) as container:
            for frame in container.decode(audio=0):
                frame.pts = None
                samples += b"".join(
                    resampled.to_ndarray().tobytes() for resampled in resampler.resample(frame)
                )
                if len(samples) > MAX_SECONDS * BYTES_A_SECOND:
                    raise InputError(
                        f"{path.name} is longer than {MAX_SECONDS} s: give one command at a time."
                    )
    except PermissionError:
        raise InputError(f"{path.name} cannot be read: check its permissions.") from None
    except (av.FFmpegError, IndexError, OSError, ValueError):
        raise InputError(
            f"{path.name} is not readable audio: give a WAV, MP3, M4A, FLAC, Ogg or WebM file."
        ) from None
    return bytes(samples)
