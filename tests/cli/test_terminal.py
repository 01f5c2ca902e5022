"""The command as its own process, at a real terminal."""

import json
import os
import pty
import signal
import subprocess
import sys
from functools import partial

from tests.support.cli import AREA, RIGHT_AREA, fenced
from tests.support.endpoint import Hang, HttpFault
from tests.support.shipping import FEE, NEVER_FREE, RAISED, REQUEST

COMMAND = [sys.executable, "-m", "techlead"]


def at_a_terminal(typed, *words):
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [*COMMAND, *words], stdin=theirs, stdout=theirs, stderr=theirs
    ) as process:
        os.close(theirs)
        os.write(ours, typed.encode())
        screen = b""
        try:
            while chunk := os.read(ours, 4096):
                screen += chunk
        except OSError:
            pass  # Linux reports the other side's closing as an error.
    os.close(ours)
    return process.returncode, screen.decode()


def test_revise_remembers_the_earlier_turn_and_accept_writes(project, endpoint):
    first = fenced("def area(w, h):\n    return h * w\n")
    endpoint.script(first, fenced(RIGHT_AREA))
    code, screen = at_a_terminal("r\nwidth first\na\n", "edit", "app.py::area", "Multiply")
    assert (code, project.read()) == (0, RIGHT_AREA)
    request, answer, follow_up = (m["content"] for m in endpoint.requests[1]["messages"][1:])
    assert "Multiply" in request
    assert answer == first
    assert "width first" in follow_up
    assert "Applied" in screen


def test_yes_does_not_take_a_refused_change_and_its_text_is_only_text(project, endpoint):
    endpoint.script(fenced("def area(w, h):\n    return '[red]\x1b]0;title\x07' + d\n"))
    code, screen = at_a_terminal("y\n\n", "fix", "app.py")
    assert (code, project.read()) == (1, AREA)
    assert "[red]\\x1b]0;title" in screen
    assert "\x1b]0;" not in screen


def test_picking_a_result_proposes_the_idea_that_gives_it(project, endpoint):
    project.settings('checks.types = "off"')
    head = "def half(n: int) -> int:\n"
    project.write("app.py", f"{head}    pass\n")
    ideas = [f"{head}    return n // 2\n", f"{head}    return int(n / 2)\n"]
    endpoint.script(*map(fenced, ideas))
    endpoint.script_structured({"idea_1": [], "best": "1"})

    code, screen = at_a_terminal("1\na\n", "refine", "app.py::half", "--ideas=1")

    assert (code, project.read()) == (0, ideas[0]), screen
    before, after = screen.split("[1] pick “returns -1”")
    assert "No idea agrees with this change on half(-1)." in before
    assert "returns -1 (1 vote): this change" in after
    assert "No idea agrees" not in after
    assert "Checking #" not in screen


def test_ctrl_c_cancels(project, endpoint):
    endpoint.script(Hang())
    words = [*COMMAND, "fix", "app.py", "--apply", "--json"]
    # A test run that was started in the background ignores Ctrl-C, and would pass that on.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    pipe = subprocess.PIPE
    with subprocess.Popen(words, stdout=pipe, stderr=pipe, preexec_fn=listen) as process:
        endpoint.wait_for_requests(1)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    assert (process.returncode, json.loads(out)["status"]) == (130, "cancelled")
    assert b"Traceback" not in err
    assert (project.read(), len(endpoint.requests)) == (AREA, 1)


def test_doctor_tries_each_part(project, endpoint):
    endpoint.script("ready")
    endpoint.script_structured({"word": "ready"})
    result = project.run("doctor", "--json")
    assert (result.code, {check["status"] for check in result.json["checks"]}) == (0, {"passed"})
    assert "127.0.0.1" in result.check("model")["detail"]

    endpoint.script(HttpFault.saying(401, "Incorrect API key"))
    result = project.run("doctor", "--json")
    assert (result.code, result.check("model")["status"]) == (3, "failed")
    assert result.check("judge")["status"] == "skipped"


def test_a_row_is_marked_wrong_and_another_kept_as_a_test(project, endpoint):
    project.settings('checks.types = "off"')
    project.write("app.py", FEE)
    endpoint.script(fenced(NEVER_FREE), fenced(RAISED))

    code, screen = at_a_terminal("w\n2\n\nt\na\n", "edit", "app.py::fee", REQUEST)

    assert (code, project.read()) == (0, RAISED), screen
    assert "assert fee(0, False) == 400" in project.read("test_app.py")
