"""A fault in a project's settings, as a diagnostic in their file."""

import asyncio
from pathlib import Path

from techlead.core.errors import SettingsError, TechLeadError
from techlead.core.results import Result
from techlead.lsp.marks import Mark, MarkedText
from techlead.lsp.session import Session

FILE_NAMES = ("techlead.toml", "pyproject.toml")


def show_settings_fault(session: Session, result: Result, near: str) -> None:
    if isinstance(result.error, SettingsError):
        _show(session, result.error, near)
    elif result.root is not None:
        session.diagnostics.clear(_owner(result.root))


async def check_settings(session: Session, path: Path, uri: str) -> None:
    """Show or clear the fault in a settings file that was opened or saved."""
    try:
        engine = await session.settings.engine()
        await asyncio.to_thread(engine.check_settings, path.parent)
    except SettingsError as error:
        _show(session, error, uri)
    except TechLeadError:
        pass  # The user's own settings are wrong, and they have been told.
    else:
        session.diagnostics.clear(_owner(path.parent))


def _show(session: Session, error: SettingsError, near: str) -> None:
    try:
        text = error.path.read_bytes().decode("utf-8-sig", errors="replace")
    except OSError:
        return
    marks = MarkedText(text, [Mark(error.line, "settings", "error", str(error))], shows_closed=True)
    session.diagnostics.put(
        _owner(error.path.parent), {session.buffers.uri_of(error.path, near): marks}
    )


def _owner(root: Path) -> str:
    return f"settings of {root}"
