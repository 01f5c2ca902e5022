"""Recording one command: until the key is released, or the speaker falls silent."""

import asyncio
import base64
from dataclasses import dataclass, field

from techlead.core.child import Child
from techlead.core.command import LISTENING
from techlead.core.errors import InputError
from techlead.core.host import Host, Progress
from techlead.voice.sound import BYTES_A_SECOND, MAX_SECONDS, loudness

_SECONDS_TO_BEGIN = 8
_SECONDS_OF_PAUSE = 1.5
_SECONDS_OF_SPEECH = 0.25
"""Less is a click, such as that of the key."""
_QUIETEST_SPEECH = 0.005
_SECONDS_TO_OPEN = 30


@dataclass
class Recording:
    samples: bytearray = field(default_factory=bytearray)
    _blocks: list[tuple[float, float]] = field(default_factory=list)
    """The length and the loudness of each."""

    def add(self, block: bytes) -> None:
        self.samples += block
        self._blocks.append((len(block) / BYTES_A_SECOND, loudness(block)))

    @property
    def seconds(self) -> float:
        return len(self.samples) / BYTES_A_SECOND

    @property
    def has_fallen_silent(self) -> bool:
        # The background noise. Not the minimum, since a device may begin with empty blocks.
        noise = sorted(level for _, level in self._blocks)[len(self._blocks) // 5]
        threshold = max(_QUIETEST_SPEECH, 3 * noise)
        speech = pause = 0.0
        for seconds, level in self._blocks:
            speech, pause = (
                (speech + seconds, 0) if level > threshold else (speech, pause + seconds)
            )
        return pause >= (_SECONDS_OF_PAUSE if speech >= _SECONDS_OF_SPEECH else _SECONDS_TO_BEGIN)


async def record(release: asyncio.Event, host: Host) -> bytes:
    recording, child = Recording(), await Child.start(f"{__package__}.microphone_process", {})
    try:
        while True:
            recording.add(await _next_block(child))
            if len(recording.samples) <= BYTES_A_SECOND // 10:
                host.emit(Progress(LISTENING))
            if release.is_set() or recording.has_fallen_silent:
                return bytes(recording.samples)
            # Half of a command may mean something else than the whole.
            if recording.seconds > MAX_SECONDS:
                raise InputError(f"That went on for over {MAX_SECONDS} s: say it in fewer words.")
    finally:
        child.kill()
        # With sound still unread, its pipe would never close.
        while await child.next_report():
            pass
        await child.stop()


async def _next_block(child: Child) -> bytes:
    try:
        report = await asyncio.wait_for(child.next_report(), _SECONDS_TO_OPEN)
    except TimeoutError:
        raise InputError("The microphone gives no sound: check it, or type the command.") from None
    if report is None:
        cause = await child.cause_of_death()
        raise InputError(f"Recording failed ({cause}): check the microphone, or type the command.")
    if report["kind"] != "sound":
        raise InputError(report["message"])
    return base64.b64decode(report["samples"])
