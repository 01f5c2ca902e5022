"""A stand-in for Microsoft's Python extension, with the part of its API that the client uses."""

import json
import zipfile
from pathlib import Path

_MANIFEST = {
    "name": "python",
    "publisher": "ms-python",
    "version": "1.0.0",
    "engines": {"vscode": "^1.99.0"},
    "main": "main.js",
    "activationEvents": [],
    "contributes": {"commands": [{"command": "python.select", "title": "Select Interpreter"}]},
}
_MAIN = """
const vscode = require("vscode");
exports.activate = () => {
  const changed = new vscode.EventEmitter();
  let path = "python";
  vscode.commands.registerCommand("python.select", () => changed.fire({ path: (path = CHOICE) }));
  const resolveEnvironment = async (each) =>
    each.path === "python" ? undefined : { executable: { uri: vscode.Uri.file(each.path) } };
  return {
    environments: {
      getActiveEnvironmentPath: () => ({ id: path, path }),
      onDidChangeActiveEnvironmentPath: changed.event,
      resolveEnvironment,
    },
  };
};
"""


def python_extension(folder: Path, choice: Path) -> Path:
    """The stand-in extension, whose `Select Interpreter` command chooses `choice`."""
    with zipfile.ZipFile(path := folder / "python.vsix", "w") as archive:
        archive.writestr("extension/package.json", json.dumps(_MANIFEST))
        archive.writestr("extension/main.js", _MAIN.replace("CHOICE", json.dumps(str(choice))))
    return path
