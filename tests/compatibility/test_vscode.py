"""The ids that users of release 3c7b14c have in their key bindings, layouts and settings."""

import json
import tomllib
from pathlib import Path

HERE = Path(__file__).parent
RELEASED = tomllib.loads((HERE / "surface/vscode.toml").read_text())
MANIFEST = json.loads((HERE.parents[1] / "client-vscode/package.json").read_bytes())
OFFERED = MANIFEST["contributes"]


def ids_in(groups):
    return {entry["id"] for group in groups.values() for entry in group}


def as_list(value):
    return value if isinstance(value, list) else [value]


def test_the_extension_keeps_its_id():
    assert f"{MANIFEST['publisher']}.{MANIFEST['name']}" == RELEASED["extension"]


def test_the_commands_remain():
    assert set(RELEASED["commands"]) <= {entry["command"] for entry in OFFERED["commands"]}


def test_the_views_remain():
    assert set(RELEASED["views"]) <= ids_in(OFFERED["views"])
    assert set(RELEASED["view_containers"]) <= ids_in(OFFERED["viewsContainers"])


def test_the_settings_remain_and_take_the_same_types():
    offered = {
        (key, kind)
        for section in as_list(OFFERED["configuration"])
        for key, setting in section["properties"].items()
        for kind in as_list(setting["type"])
    }
    assert {(key, kind) for key, kinds in RELEASED["settings"].items() for kind in kinds} <= offered
