"""Sound in, with a scripted transcription endpoint. tests/e2e has the real Whisper."""

import random
import sys

import av
import pytest

from techlead.voice.decoding import decode
from techlead.voice.microphone import Recording
from techlead.voice.sound import BYTES_A_SECOND, as_wav
from tests.support.endpoint import HttpFault
from tests.support.speech import SAID, SPOKEN, needs_alsa, plug_in_microphone

STEPS = ["Open: billing.py", "Add type hints: billing.py::late_fee"]


@pytest.fixture
def transcribe(shop, endpoint, configure, monkeypatch):
    monkeypatch.delenv("TECHLEAD_BASE_URL")
    configure(f'api_key = "chat-key"\n[voice]\nbase_url = "{endpoint.url}"\n')
    endpoint.transcript = HttpFault(200, {"text": f" {SAID}"})
    return lambda *words: shop.run("do", "--dry-run", "--json", *words)


def test_an_endpoint_gets_the_sound_and_the_open_files_names(transcribe, endpoint):
    result = transcribe("--audio", str(SPOKEN), "--about", "billing.py")
    assert result.json["not_done"] == STEPS
    assert f"Heard: “{SAID}”" in result.err
    (form,) = endpoint.transcribed
    assert form["file"] == as_wav(decode(SPOKEN))
    assert b"billing, total, late fee" in form["prompt"]
    assert "authorization" not in endpoint.received[0].headers


def test_an_endpoint_that_cannot_transcribe(transcribe, endpoint):
    endpoint.transcript = HttpFault(404, "no")
    result = transcribe("--audio", str(SPOKEN))
    assert result.code == 3
    assert "`voice.base_url`" in result.json["reason"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (as_wav(bytes(BYTES_A_SECOND)), "only silence"),
        (as_wav(random.Random(1).randbytes(3 * BYTES_A_SECOND)), "no speech"),
        (as_wav(bytes(31 * BYTES_A_SECOND)), "longer than 30 s"),
        (f"ffconcat version 1.0\nfile {SPOKEN.name}\n".encode(), "not readable audio"),
        (None, "There is no file"),
    ],
    ids=["silence", "noise", "long", "playlist", "missing"],
)
def test_bad_sound_starts_nothing(shop, transcribe, endpoint, content, message):
    (shop.root / SPOKEN.name).write_bytes(SPOKEN.read_bytes())
    if content is not None:
        (shop.root / "said.wav").write_bytes(content)
    result = transcribe("--audio", "said.wav")
    assert result.code == 2
    assert message in result.json["reason"]
    assert endpoint.received == []


@pytest.mark.parametrize(
    ("suffix", "codec"), [("mp3", "mp3"), ("m4a", "aac"), ("flac", "flac"), ("webm", "libopus")]
)
def test_common_formats_are_decoded(tmp_path, suffix, codec):
    with av.open(SPOKEN) as source, av.open(path := tmp_path / f"said.{suffix}", "w") as target:
        stream = target.add_stream(codec, rate=48_000)
        for frame in (*source.decode(audio=0), None):
            target.mux(stream.encode(frame))
    assert len(decode(path)) == pytest.approx(len(decode(SPOKEN)), rel=0.05)


def test_a_missing_extra_is_named_with_its_command(transcribe, monkeypatch):
    monkeypatch.setitem(sys.modules, "faster_whisper", None)
    reason = transcribe("--listen").json["reason"]
    assert "`voice` extra is not installed" in reason
    assert "faster-whisper" in reason


def test_a_speech_model_that_is_none(shop, configure):
    configure(f'voice.model = "{shop.root}"')
    result = shop.run("do", "--audio", str(SPOKEN))
    assert result.code == 2
    assert "is not a Whisper model" in result.err


@pytest.mark.parametrize(("speaks", "seconds"), [(False, 8), (True, 2.5)])
def test_a_recording_ends_after_a_pause_even_over_a_hum(speaks, seconds):
    hum, speech = b"\x00\x02" * 1600, b"\x00\x20" * 1600
    recording, blocks = Recording(), iter([hum] * 5 + [speech if speaks else hum] * 5)
    recording.add(next(blocks))
    while not recording.has_fallen_silent:
        recording.add(next(blocks, hum))
    assert recording.seconds == pytest.approx(seconds, abs=0.11)


@pytest.fixture
def listen(transcribe, tmp_path_factory, monkeypatch):
    def listen(**options):
        source = tmp_path_factory.mktemp("alsa") / "microphone.raw"
        source.write_bytes(decode(SPOKEN) + bytes(40 * BYTES_A_SECOND))
        for name, value in plug_in_microphone(source, **options).items():
            monkeypatch.setenv(name, value)
        return transcribe("--listen")

    return listen


@needs_alsa
def test_the_microphone_is_heard_until_silence(listen, endpoint):
    assert listen().json["not_done"] == STEPS
    extra_seconds = (len(endpoint.transcribed[0]["file"]) - len(decode(SPOKEN))) / BYTES_A_SECOND
    assert 1 < extra_seconds < 2


@needs_alsa
def test_no_microphone(listen):
    result = listen(is_there=False)
    assert result.code == 2
    assert "No microphone" in result.json["reason"]
