"""Looking up the docs of installed libraries."""

from techlead.tools.library import describe_name, nearest_docs
from techlead.tools.truncation import MOST_CHARACTERS

KETTLE = '''\
"""Boils things."""
open({marker!r}, "w")


class Kettle:
    """Holds water."""

    def __init__(self, litres: float):
        self.litres = litres

    def boil_water(
        self,
        degrees: int = 100,
    ) -> None:
        """Heat it up."""
'''


async def test_the_standard_library(harness):
    context = harness.open({"app.py": "import os.path as osp\nfrom datetime import datetime\n"})
    for name, parts in {
        "json.dumps()": ["json.dumps (Python 3.", "def dumps(obj, *, skipkeys=False", "Serialize"],
        "math.isqrt": ["def isqrt(n: SupportsIndex, /) -> int", "square root"],
        "str.split": ["str.split (", "maxsplit"],
        "collections": ["Names in it:", "OrderedDict"],
        "os.path": ["Posix"],
        "builtins.exit": ["exit: ", "exit(code"],
        "osp.join": ["os.path.join ("],
        "datetime.now": ["datetime.datetime.now (", "@classmethod def now("],
        "json.dump_string": ["has no `dump_string`", "dumps"],
        "pathlib.Path.read_string": ["pathlib.Path (", "has no `read_string`", "read_text"],
    }.items():
        described = await describe_name(context, name)
        assert [part for part in parts if part not in described] == [], described
        assert len(described) <= MOST_CHARACTERS
    for name in ("no_such_module.f", "", "class", "a b", "json..dumps"):
        assert await describe_name(context, name) == ""
    assert "as it is imported" in await harness.refusal("library_docs", name="nope")


async def test_a_package_is_read_at_its_installed_version_and_nothing_runs(harness):
    marker = harness.root / "ran"
    harness.make_environment(
        {
            "kettle/__init__.py": KETTLE.format(marker=str(marker)),
            "kettle_kit-4.2.dist-info/METADATA": "Name: kettle-kit\nVersion: 4.2\n",
            "kettle_kit-4.2.dist-info/RECORD": "kettle/__init__.py,,\n",
        }
    )
    python = harness.root / ".venv" / "bin" / "python"
    python.unlink()
    python.write_text(f"#!/bin/sh\ntouch {marker}\n")
    python.chmod(0o755)
    harness.open()
    assert await harness.use("library_docs", name="kettle.Kettle.boil_water") == (
        "kettle.Kettle.boil_water (kettle-kit 4.2)\n"
        "def boil_water(self, degrees: int = 100) -> None\nHeat it up."
    )
    described = await harness.use("library_docs", name="kettle.Kettle")
    assert "def __init__(self, litres: float)\nHolds water.\nNames in it: boil_water" in described
    assert "self.litres = litres" in await harness.use("library_docs", name="kettle.Kettle.litres")
    assert await describe_name(harness.context, "pydantic") == ""
    assert not marker.exists()


async def test_the_nearest_docs_are_those_that_a_question_names_or_spells(harness):
    context = harness.open({"app.py": "import json, shutil, tempfile\nfrom pathlib import Path\n"})
    for question, names in {
        "Why does json.loads fail in app.py?": ["json.loads"],
        "Is `Path` safe?": ["pathlib.Path"],
        "How do I get a temporary directory?": ["tempfile.TemporaryDirectory"],
        "Can shutil move it?": ["shutil.move"],
        "Which file should I copy, and where?": [],
    }.items():
        found = await nearest_docs(context, question)
        assert [docs.split()[0] for docs in found] == names
        assert all(len(docs) < 600 for docs in found)
    assert len(await nearest_docs(context, "json.load json.loads json.dump", limit=2)) == 2
