"""The engine, loaded in the background and kept in step with the user's settings."""

import asyncio
import importlib
import logging
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import TYPE_CHECKING, Any

from lsprotocol import types

from techlead.core.errors import InputError, TechLeadError
from techlead.lsp.editor import Editor

if TYPE_CHECKING:
    from techlead.core.user_settings import UserSettings
    from techlead.engine import Engine

log = logging.getLogger(__name__)


class LiveSettings:
    def __init__(
        self, editor: Editor, flags: Mapping[str, Any], on_change: Callable[[], None]
    ) -> None:
        self.from_editor: object = None
        self.summary: dict[str, object] | None = None
        """The settings' part of `techlead/status`, once they have been read."""
        self._editor = editor
        self._flags = flags
        self._on_change = on_change
        self._import: asyncio.Task[ModuleType] | None = None
        self._engine: Engine | None = None
        self._settings: UserSettings | None = None
        self._announced: str | None = None

    async def engine(self) -> "Engine":
        """The engine, set up as the settings say now; the config file may have been edited.

        While they are wrong this raises, since the last good ones may name an endpoint
        that the user no longer wants their code to go to.
        """
        if self._import is None:
            self._import = asyncio.create_task(
                asyncio.to_thread(importlib.import_module, "techlead.engine.facade")
            )
        # Shielded, because other runs wait for the same import.
        await asyncio.shield(self._import)
        try:
            return self._configure()
        except TechLeadError as error:
            self.summary = _summary("no model", "nowhere", problem=str(error))
            raise
        finally:
            self._on_change()

    async def reload(self) -> None:
        """Take up the settings, and say what is wrong with them unless that has been said."""
        try:
            await self.engine()
        except TechLeadError as error:
            if str(error) != self._announced:
                self._editor.show(str(error), types.MessageType.Error)
            self._announced = str(error)

    @property
    def reviews_on_save(self) -> bool:
        return self._settings is not None and self._settings.review_on_save

    async def close(self) -> None:
        if self._engine is not None:
            await self._engine.close()

    def _configure(self) -> "Engine":
        from techlead.core.user_settings import load_user_settings, unused_key_offer
        from techlead.engine import Engine

        if not isinstance(self.from_editor, Mapping | None):
            raise InputError("The editor's settings are not a table: give keys and values.")
        settings = load_user_settings(editor=self.from_editor, flags=self._flags)
        if self._engine is None:
            self._engine = Engine(settings)
        elif settings != self._settings:
            self._engine.configure(settings)
        self._settings, self._announced = settings, None
        model, destination = self._engine.describe_model()
        summary = _summary(model, destination, hint=unused_key_offer(settings))
        if summary != self.summary:
            log.info("Model: %s (%s)", model, destination)
        self.summary = summary
        return self._engine


def _summary(
    model: str, destination: str, hint: str | None = None, problem: str | None = None
) -> dict[str, object]:
    return {"model": model, "destination": destination, "hint": hint, "problem": problem}
