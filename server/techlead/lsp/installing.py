"""Offering to install an optional extra into the server's own environment."""

import asyncio
import subprocess
import sys

from lsprotocol import types

from techlead.core.errors import InputError
from techlead.core.extras import Extra, MissingExtraError, install_command, requirements_of
from techlead.core.host import Host, Progress
from techlead.core.results import Result
from techlead.lsp.flow import start_query
from techlead.lsp.runs import Run
from techlead.lsp.session import Session


async def offer_to_install(session: Session, extra: Extra) -> None:
    question = (
        f"That needs Tech Lead's optional `{extra}` extra. Install it?\n\n"
        f"It puts {' and '.join(requirements_of(extra))} into {sys.prefix}."
    )
    if (
        await session.editor.ask(question, types.MessageType.Info, ("Not now", "Install"))
        != "Install"
    ):
        return

    async def install(_engine: object, host: Host) -> Result:
        host.emit(Progress("Installing"))
        try:
            # Not in the workspace, whose own settings for an installer could choose the index.
            process = await asyncio.create_subprocess_exec(
                *install_command(extra),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd=sys.prefix,
            )
        except OSError:
            raise MissingExtraError(extra) from None
        try:
            output, _ = await process.communicate()
        except asyncio.CancelledError:
            process.terminate()
            raise
        session.editor.log(output.decode(errors="replace"))
        if process.returncode:
            raise InputError(f"Installing failed, and the log says why. {MissingExtraError(extra)}")
        return Result("ok", f"The `{extra}` extra is installed: give the command again.")

    def report(result: Result) -> None:
        kind = types.MessageType.Error if result.error else types.MessageType.Info
        session.editor.show(result.reason, kind)

    start_query(session, Run(f"Install the {extra} extra", "", None), Result, install, report)
