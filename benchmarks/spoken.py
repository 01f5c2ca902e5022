"""How many spoken commands reach the right action: `python -m benchmarks.spoken`.

Piper says each command, and `techlead do --audio --dry-run` hears it with a real Whisper model.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from huggingface_hub import hf_hub_download

HERE = Path(__file__).parent
RECORDINGS = HERE.parent / "build" / "spoken"
VOICES = ("en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high")


def recording(piper: str, voice: str, text: str) -> Path:
    """Record a command without Piper's randomness, so that a second run hears the same."""
    path = RECORDINGS / voice / f"{text.replace(' ', '-')}.wav"
    if not path.exists():
        stem = "/".join(("en", *voice.split("-"), voice))
        model, _ = (
            hf_hub_download("rhasspy/piper-voices", f"{stem}.{end}")
            for end in ("onnx", "onnx.json")
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        flags = ["--noise-scale", "0", "--noise-w-scale", "0"]
        words = [piper, "--model", model, "--output-file", str(path), *flags]
        subprocess.run(words, input=f"{text}.", text=True, check=True, capture_output=True)
    return path


def understood(audio: Path, project: Path, about: str, model: str | None) -> dict[str, object]:
    home = project.parent / "home"
    (home / "config").mkdir(parents=True, exist_ok=True)
    (home / "config" / "config.toml").write_text(f"voice.model = {json.dumps(model or '')}\n")
    if not (home / "cache").exists():
        (RECORDINGS / "cache").mkdir(parents=True, exist_ok=True)
        (home / "cache").symlink_to(RECORDINGS / "cache")
    words = ["do", "--audio", str(audio), "--about", about, "--dry-run", "--json"]
    finished = subprocess.run(
        [sys.executable, "-m", "techlead", *words],
        cwd=project,
        env={**os.environ, "TECHLEAD_HOME": str(home)},
        capture_output=True,
    )
    return json.loads(finished.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--piper", default=shutil.which("piper"), help="from PyPI's piper-tts")
    parser.add_argument("--model", help="a Whisper model, if not the default")
    parser.add_argument("--voice", action="append", choices=VOICES)
    parser.add_argument(
        "--tuning", action="store_true", help="use the commands that are for tuning"
    )
    arguments = parser.parse_args()
    if arguments.piper is None:
        parser.error("Piper is missing: install piper-tts, or name its program with --piper.")
    data = tomllib.loads((HERE / "spoken.toml").read_text(encoding="utf-8"))
    commands = data["tuning" if arguments.tuning else "held_out"]
    with tempfile.TemporaryDirectory() as scratch:
        (project := Path(scratch, "shop")).mkdir()
        for name, text in data["files"].items():
            (project / name).write_text(text)
        for voice in arguments.voice or VOICES:
            right = wrong = 0
            for text, wanted in commands.items():
                audio = recording(arguments.piper, voice, text)
                result = understood(audio, project, data["open"], arguments.model)
                # Free text is compared without its case, which cannot be heard.
                steps = "; ".join(result.get("not_done", ()))
                if steps.lower() == wanted.lower():
                    right += 1
                    continue
                wrong += steps not in ("", "Ask the agent")
                print(
                    f"  {text!r}: heard {result.get('command')!r}, so {steps or result['reason']}"
                )
            print(f"{voice}: {right} of {len(commands)} right, {wrong} another action", flush=True)


if __name__ == "__main__":
    main()
