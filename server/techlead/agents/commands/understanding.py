"""Turning a command's audio or text into its steps, without running them."""

import asyncio
import contextlib
import re

from techlead.agents.commands.plain import plain_steps, without_aloud
from techlead.agents.inputs import check_instruction
from techlead.core.command import Command, CommandStep, DoRequest, ToolRequest
from techlead.core.errors import InputError
from techlead.core.host import Heard
from techlead.core.results import CommandResult
from techlead.prompts import render
from techlead.syntax.outline import outline
from techlead.tools.context import ToolContext
from techlead.tools.errors import ToolError
from techlead.voice.names import as_said
from techlead.voice.speech_to_text import transcribe
from techlead.workspace.snapshot import resolve

_APPROVAL_WORDS = {
    "y",
    "yes",
    "yeah",
    "ok",
    "okay",
    "allow",
    "approve",
    "accept",
    "apply",
    "no",
    "it",
}
_LONGEST_HINT = 400


async def understand(
    request: DoRequest, stop_recording: asyncio.Event, context: ToolContext
) -> CommandResult:
    context.focus = focus = request.focus and (resolve(request.focus[0]), request.focus[1])
    text, voice = request.text.strip(), context.settings.voice
    if bool(text) + (request.audio is not None) + request.listen != 1:
        raise InputError("Give a command in exactly one way: as text, as an audio file, or aloud.")
    if focus is not None and not await asyncio.to_thread(focus[0].exists):
        context.snapshot.read(focus[0])  # It raises, unless the editor has the file.
    if not text:
        context.was_spoken = True
        source = request.audio or stop_recording
        text = await transcribe(source, await _hint(context), voice, context.gateway, context.host)
        context.host.emit(Heard(text))
    check_instruction(text)
    if _APPROVAL_WORDS.issuperset(re.findall(r"\w+", text.lower())):
        raise InputError("That is no command, and approves nothing: type or click any answer.")
    wanted, aloud = without_aloud(text)
    steps = await plain_steps(wanted, context)
    steps = steps or [
        CommandStep("Ask the agent", ToolRequest(context.project.root, wanted, focus))
    ]
    command = Command(text, tuple(steps), aloud or voice.speak)
    return CommandResult("ok", "", root=context.project.root, command=command)


async def _hint(context: ToolContext) -> str:
    """The project's names, as a hint for speech recognition.

    It is a list and not a command, since Whisper can repeat its hint when it hears badly.
    """
    names: list[str] = []
    if context.focus is not None:
        with contextlib.suppress(ToolError):
            defined = outline(context.read(context.focus[0]).text).definitions()
            names += [context.focus[0].stem, *(definition.name or "" for _, definition in defined)]
    modules = [path for path in await context.files() if path.suffix == ".py"]
    names += [path.stem for path in sorted(modules, key=lambda path: len(path.parts))[:100]]
    listed = ", ".join(dict.fromkeys(as_said(name) for name in names if not name.startswith("__")))
    return render("speech_hint", names=f"{listed}, "[:_LONGEST_HINT].rpartition(",")[0])
