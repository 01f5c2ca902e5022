"""The link between a project's files and the names they are imported by."""

from pathlib import Path

_SOURCE_FOLDERS = ("src", "lib")


def module_name(path: Path, root: Path) -> str:
    base = import_base(path, root)
    parts = path.relative_to(base).with_suffix("").parts
    return ".".join(parts[:-1] if parts[-1] == "__init__" and len(parts) > 1 else parts)


def top_package(path: Path, root: Path) -> str:
    """The first part of the module's dotted name."""
    return module_name(path, root).partition(".")[0]


def module_stem(path: Path) -> str:
    """The last part of the module's dotted name."""
    return path.parent.name if path.stem == "__init__" else path.stem


def import_base(path: Path, root: Path) -> Path:
    """The folder that must be on `sys.path` for `path` to be imported."""
    packages = [
        folder
        for folder in path.parents
        if folder.is_relative_to(root) and (folder / "__init__.py").is_file()
    ]
    if packages:
        return packages[-1].parent
    sources = (root / name for name in _SOURCE_FOLDERS)
    return next((folder for folder in sources if path.is_relative_to(folder)), root)


def find_module(name: str, importer: Path, root: Path) -> Path | None:
    """The project's file for `name`, which may be relative, as `importer` would import it."""
    relative = name.lstrip(".")
    if level := len(name) - len(relative):
        bases = list(importer.parents[level - 1 : level])
    else:
        sources = (root / folder for folder in _SOURCE_FOLDERS)
        bases = [import_base(importer, root), root, *sources, importer.parent]
    for base in bases:
        stem = base.joinpath(*relative.split("."))
        for file in (stem / "__init__.py", stem.parent / f"{stem.name}.py"):
            if file.is_file() and file.resolve().is_relative_to(root):
                return file.resolve()
    return None
