"""Where Tech Lead keeps its own files. TECHLEAD_HOME puts all of them under one folder."""

import os
from pathlib import Path

import platformdirs


def config_file() -> Path:
    return _folder("config", platformdirs.user_config_path("techlead", False)) / "config.toml"


def cache_folder() -> Path:
    """The folder for what can be fetched or computed again, such as models."""
    return _folder("cache", platformdirs.user_cache_path("techlead", False))


def state_folder() -> Path:
    """The folder for what a cloned repository must not supply, such as undo records."""
    return _folder("state", platformdirs.user_state_path("techlead", False))


def _folder(name: str, default: Path) -> Path:
    home = os.environ.get("TECHLEAD_HOME")
    return Path(home).expanduser().absolute() / name if home else default
