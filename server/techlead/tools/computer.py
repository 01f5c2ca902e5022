"""Tools that act on the user's computer. They only propose: `approval` asks, runs and logs."""

import base64
import shutil
import sys

from techlead.tools.approval import ShellCommand
from techlead.tools.context import ToolContext
from techlead.tools.errors import ToolError
from techlead.tools.tool import tool


@tool("computer")
async def run_shell(context: ToolContext, command: str) -> ShellCommand:
    """Run a shell command on the user's computer, if the user approves it."""
    command = command.strip()
    if sys.platform == "win32":
        # Encoded, so that no layer of quoting changes what the user approved.
        encoded = base64.b64encode(command.encode("utf-16-le", "replace")).decode()
        shell = shutil.which("powershell.exe") or "powershell.exe"
        words = (shell, "-NoProfile", "-NonInteractive", "-EncodedCommand", encoded)
        return ShellCommand("PowerShell command", command, words)
    return ShellCommand("shell command", command, ("/bin/sh", "-c", "--", command))


@tool("computer")
async def run_applescript(context: ToolContext, script: str) -> ShellCommand:
    """Run an AppleScript, if the user approves it."""
    return ShellCommand("AppleScript", script.strip(), ("/usr/bin/osascript", "-e", script.strip()))


@tool("computer")
async def open_application(context: ToolContext, name: str) -> ShellCommand:
    """Open an application by its name, such as firefox, if the user approves it."""
    name = name.strip()
    if sys.platform == "darwin":
        return ShellCommand("application", name, ("/usr/bin/open", "-a", name))
    program = shutil.which(name) or shutil.which(name.lower().replace(" ", "-"))
    if not program or "/" in name or "\\" in name:
        raise ToolError("No application of that name is on PATH: give its program's name alone.")
    return ShellCommand("application", program, (program,), stays_open=True)


TOOLS = (run_shell, open_application, *([run_applescript] if sys.platform == "darwin" else []))
