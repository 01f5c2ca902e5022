"""The ways out of the process, replaced by ones that record what goes through and answer it.

Each is replaced at a level that all routes share, so `requests.get` and a `Session` look alike.
"""

from __future__ import annotations

import contextlib
import io
import logging
import os
import re
import shlex
import sys
import warnings
from typing import Any, Callable

from ..values import render
from . import http
from .log import CALL, COMMAND, EFFECTS, REMARK
from .surroundings import document_text

_LEVELS = {"exception": "error", "warn": "warning"}
_replaced: set[str] = set()


def replace_boundaries() -> None:
    """Replace those of every library that has been imported by now."""
    for name, replace in _REPLACERS.items():
        if name in sys.modules and name not in _replaced:
            _replaced.add(name)
            # An unknown version of a library keeps its own ways, and the audit hook stops those.
            with contextlib.suppress(Exception):
                replace(sys.modules[name])


def _logging(module: Any) -> None:
    def recorder(level: str) -> Callable[..., None]:
        def record(_logger: Any, message: Any = "", *values: Any, **_: Any) -> None:
            caller: Any = sys._getframe(1)
            while caller.f_code.co_filename == logging.__file__:
                caller = caller.f_back
            if EFFECTS.is_on and EFFECTS.is_ours(caller.f_code.co_filename):
                with contextlib.suppress(Exception):
                    message = logging.LogRecord("", 0, "", 0, message, values, None).getMessage()
                EFFECTS.note(REMARK, EFFECTS.call(f"log.{_LEVELS.get(level, level)}", message))

        return record

    module.disable(module.CRITICAL)
    for level in ("debug", "info", "warning", "error", "critical", *_LEVELS):
        setattr(module.Logger, level, recorder(level))


def _warnings(module: Any) -> None:
    def show(message: Any, category: Any, *_: Any) -> None:
        caller: Any = sys._getframe(1)
        while caller.f_globals.get("__name__", "").endswith("warnings"):
            caller = caller.f_back
        # A library's warning about how it is called is not what the project says to its users.
        if EFFECTS.is_ours(caller.f_code.co_filename) and "warn" in caller.f_code.co_names:
            EFFECTS.note(COMMAND, EFFECTS.call("warn", category))
            EFFECTS.note(REMARK, EFFECTS.call("warn", str(message)))

    module.showwarning = show
    warnings.simplefilter("always")


def _start_program(command: Any, is_shell: bool, **options: Any) -> int:
    """Record a program's start, and give its exit status."""
    if isinstance(command, (str, bytes, os.PathLike)):
        command = os.fsdecode(command)
        is_plain = is_shell and not re.search(r"[^\w\s./=:@,+-]", command)
        command = shlex.split(command) if is_plain else command if is_shell else [command]
    else:
        command = list(map(os.fsdecode, command))
    event = EFFECTS.call("run", command, **{k: v for k, v in options.items() if v is not None})
    EFFECTS.note(COMMAND, event)
    if not EFFECTS.fails(render(event), EFFECTS.repeats(render(event))):
        return 0
    EFFECTS.tell("the program exits with 1")
    return 1


def _subprocess(module: Any) -> None:
    def start(self: Any, args: Any, *_: Any, **options: Any) -> None:
        folder, variables = options.get("cwd"), options.get("env")
        if variables is not None:
            variables = dict(sorted(set(variables.items()) ^ set(os.environ.items()))) or None
        shell = bool(options.get("shell"))
        self.returncode = _start_program(args, shell, cwd=folder and str(folder), env=variables)
        is_text = any(options.get(key) for key in ("text", "universal_newlines", "encoding"))
        self.args, self.pid = args, 0
        for name, text in (("stdin", ""), ("stdout", document_text("output")), ("stderr", "")):
            stream = io.StringIO(text) if is_text else io.BytesIO(text.encode())
            setattr(self, name, stream if options.get(name) == module.PIPE else None)

    def wait(self: Any, timeout: float | None = None) -> Any:
        if timeout is not None:
            EFFECTS.note(COMMAND, EFFECTS.call("wait", timeout=timeout))
        return self.returncode

    def communicate(self: Any, input: Any = None, timeout: float | None = None) -> Any:  # noqa: A002
        if input:
            EFFECTS.note(COMMAND, EFFECTS.call("stdin.write", os.fsdecode(input)))
        wait(self, timeout)
        return tuple(stream and stream.read() for stream in (self.stdout, self.stderr))

    def send_signal(_self: Any, number: int) -> None:
        EFFECTS.note(COMMAND, EFFECTS.call("send_signal", number))

    process = module.Popen
    process.__init__, process.communicate, process.send_signal = start, communicate, send_signal
    process.wait = process.poll = wait


def _os(module: Any) -> None:
    module.system = lambda command: _start_program(command, True) << 8


def _smtplib(module: Any) -> None:
    def recorder(name: str) -> Callable[..., Any]:
        def record(_self: Any, *given: Any, **named: Any) -> Any:
            EFFECTS.note(COMMAND, EFFECTS.call(f"smtp.{name}", *given, *named.values()))
            return {} if name == "sendmail" else (220, b"")

        return record

    for name in ("connect", "starttls", "login", "sendmail"):
        setattr(module.SMTP, name, recorder(name))
    module.SMTP.ehlo = module.SMTP.docmd = lambda *_: (221, b"")
    module.SMTP.ehlo_or_helo_if_needed = lambda _: None
    module.socket.getfqdn = lambda *_: "localhost.localdomain"


def _mock(module: Any) -> None:
    count = module.CallableMixin._increment_mock_call

    def record(self: Any, /, *given: Any, **named: Any) -> Any:
        name = self._extract_mock_name()
        if not name.endswith("__"):
            EFFECTS.note(CALL, EFFECTS.call(name, *given, **named))
        return count(self, *given, **named)

    module.CallableMixin._increment_mock_call = record


_REPLACERS: dict[str, Callable[[Any], None]] = {
    "logging": _logging,
    "warnings": _warnings,
    "os": _os,
    "subprocess": _subprocess,
    "smtplib": _smtplib,
    "unittest.mock": _mock,
    "requests.adapters": http.replace_requests,
    "httpx": http.replace_httpx,
    "urllib.request": http.replace_urllib,
}
