"""Other tools to measure against, each in an environment of its own under .tools/."""

import os
import subprocess
import sys
from pathlib import Path

TOOLS = Path(__file__).parents[1] / ".tools"
AIDER = "aider-chat==0.86.2"
_UV = Path(sys.executable).with_name("uv")
_QUIET = (
    *("--no-analytics", "--no-check-update", "--no-show-release-notes", "--no-show-model-warnings"),
    *("--no-git", "--no-pretty", "--no-fancy-input", "--no-detect-urls", "--yes-always"),
    # With --yes-always it would run any command that the model suggests.
    "--no-suggest-shell-commands",
)


def installed(requirement: str, *, dependencies: bool = True) -> Path:
    """The `bin` folder of an environment that has it."""
    folder = TOOLS / requirement.replace("==", "-")
    if not (folder / ".ready").exists():
        python = folder / "bin" / "python"
        subprocess.run(
            [_UV, "venv", "-q", "--clear", "--python", sys.executable, folder], check=True
        )
        install = [_UV, "pip", "install", "-q", "--compile-bytecode", "--python", python]
        flags = [] if dependencies else ["--no-deps"]
        subprocess.run([*install, *flags, requirement], check=True)
        (folder / ".ready").touch()
    return folder / "bin"


def aider(url: str, model: str, home: Path, window: int = 8192) -> tuple[list[str], dict[str, str]]:
    """Aider's command and environment.

    It is told the model's size, or it would ask the internet.
    """
    name, metadata = f"openai/{model}", home / "aider-models.json"
    sizes = f'"max_input_tokens": {window}, "max_output_tokens": 1024'
    metadata.write_text(f'{{"{name}": {{{sizes}, "litellm_provider": "openai", "mode": "chat"}}}}')
    prices = home / ".aider" / "caches" / "model_prices_and_context_window.json"
    prices.parent.mkdir(parents=True, exist_ok=True)
    prices.write_text(metadata.read_text())
    words = [str(installed(AIDER) / "aider"), *_QUIET, "--model", name]
    words += ["--model-metadata-file", str(metadata)]
    # All of its tries fit in the window, and summing them up would double its time.
    words += ["--max-chat-history-tokens", str(window)]
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "BROWSER": "true",
        "OPENAI_API_BASE": url,
        "OPENAI_API_KEY": "none",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    }
    return words, environment
