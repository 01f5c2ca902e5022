"""Whether a project says that it needs a module."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from techlead.workspace.snapshot import MAX_FILE_BYTES

_LISTS = (
    *("*requirements*.txt", "*requirements*.in", "requirements/*.txt", "requirements/*.in"),
    *("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "Pipfile", "environment*.y*ml"),
    *("uv.lock", "poetry.lock", "pdm.lock", "pylock*.toml", "pixi.toml"),
)
_COMMENT = re.compile(r"(?:^|\s)#.*")
# A name that opens a line or a string and is followed by nothing but a version or the like.
_REQUIREMENT = re.compile(r"""(?:^[ \t-]*|["'])([A-Za-z][\w.-]*)[ \t]*(?=[<>=!~\[;@"']|$)""", re.M)
_SCRIPT_BLOCK = re.compile(r"^# /// script$(.*?)^# ///$", re.M | re.S)
_AFFIXES = re.compile(r"^(?:python_?|py_?|django_)|(?:_?py|_python|_binary|_headless|\d+)$")
_DISTRIBUTIONS = {
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "bson": "pymongo",
    "cv2": "opencv",
    "crypto": "pycryptodome",
    "fitz": "pymupdf",
    "grpc": "grpcio",
    "mpl_toolkits": "matplotlib",
    "mysqldb": "mysqlclient",
    "pil": "pillow",
    "pkg_resources": "setuptools",
    "rest_framework": "djangorestframework",
    "skimage": "scikit_image",
    "sklearn": "scikit_learn",
    "win32api": "pywin32",
}


def declares(module: str, importer: Path, root: Path, overlay: Mapping[Path, str | None]) -> bool:
    """Whether the project declares a dependency that may hold the module.

    The match is lenient, as a distribution's name is only a hint of the modules that it holds.
    """
    wanted = module.lower()
    spellings = {wanted.replace("_", ""), _DISTRIBUTIONS.get(wanted, wanted).replace("_", "")}
    for text in _lists(importer, root, overlay):
        for found in set(_REQUIREMENT.findall(text)):
            name = re.sub(r"[-.]", "_", found.lower())
            forms = (name, _AFFIXES.sub("", name), name.partition("_")[0])
            if any(form.replace("_", "") in spellings for form in forms):
                return True
    return False


def _lists(importer: Path, root: Path, overlay: Mapping[Path, str | None]) -> Iterator[str]:
    script = (overlay.get(importer) or "").replace("\r\n", "\n")
    yield from _SCRIPT_BLOCK.findall(script)
    files = {path for path in overlay if any(path.match(pattern) for pattern in _LISTS)}
    for folder in importer.parents:
        if folder.is_relative_to(root):
            files.update(path for pattern in _LISTS for path in folder.glob(pattern))
    for path in files:
        yield _COMMENT.sub("", (overlay[path] or "") if path in overlay else read_text(path))


def read_text(path: Path) -> str:
    """As much of a file as is worth searching, or nothing if it cannot be read."""
    try:
        if not path.is_file():
            return ""
        with path.open(encoding="utf-8-sig", errors="replace") as stream:
            return stream.read(MAX_FILE_BYTES)
    except OSError:
        return ""
