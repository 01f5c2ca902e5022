import json

from techlead.guard.checks.behavior.recording import functions_to_record, install_recorder
from techlead.sandbox import open_sandbox

APP = """\
from dataclasses import dataclass

@dataclass
class Item:
    price: int

class Cart:
    def __init__(self, owner):
        self._owner = owner

    def add(self, item, *tags, note=None):
        return 1

def doubled(numbers):
    for n in numbers:
        numbers = "resumed"
        yield n * 1
"""
TESTS = """\
import importlib, json, sys
orders = json.loads(sys.argv[1])
sys.path.append(orders["path"])
recorder = importlib.import_module(orders["module"]).start(orders["targets"])
sys.settrace(recorder.on_call)
import app
app.Cart("ann").add(app.Item(3), "new", note={"a": (1.5,)})
assert list(app.doubled(iter([1, 2]))) == [1, 2]
for n in range(1000):
    list(app.doubled([n]))
sys.settrace(None)
calls = recorder.finish()
print(json.dumps(calls))
"""


async def test_calls_are_written_down_without_being_disturbed(submit, tmp_path):
    submission = submit(APP, APP.replace("1", "2"))
    sandbox = await open_sandbox(tmp_path, None)
    async with sandbox.stage(submission.old_files) as stage:
        orders = json.dumps(install_recorder(stage, functions_to_record(submission)))
        finished = await stage.run(["python", "-c", TESTS, orders], import_from=[tmp_path])
    assert finished.exit_code == 0, finished.output
    made, added, *doubled = json.loads(finished.output)
    assert (made["function"], made["named"]["owner"]) == ("Cart.__init__", "'ann'")
    assert added["named"] == {
        "self": "Cart(owner='ann')",
        "item": "Item(price=3)",
        "note": "{'a': (1.5, )}",
    }
    assert (added["extra"], added["imports"]["Item"]) == (["'new'"], "app")
    assert [call["named"]["numbers"] for call in doubled] == [
        "...",
        *(f"[{n}, ]" for n in range(24)),
    ]
