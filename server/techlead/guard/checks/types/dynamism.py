"""Signs that a class or module has more to it than its source shows.

Each function gives the sign in words, or None if there is none.
"""

import ast
import itertools
import re
import sysconfig
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from techlead.guard.analysis.nodes import Function, last_name
from techlead.guard.analysis.source import Source, parse
from techlead.guard.checks.types.dependencies import read_text
from techlead.workspace.walk import walk

_PLAIN_METACLASSES = {"ABCMeta", "EnumMeta", "EnumType", "type"}
_PLAIN_DECORATORS = {"dataclass", "total_ordering", "final", "unique", "runtime_checkable"}
_HOOKS = {"__getattr__", "__getattribute__"}
_SETTERS = {"setattr", "__setattr__"}
_SELF = {"self", "cls"}
_MODULE_MAGIC = re.compile(
    r"\bglobals\(\)(?:\[|\.update|\.setdefault)|= *globals\(\)|\bsys\.modules\[|\bmeta_path\b"
    r"|^def __getattr__|^\s*exec\(|\b_convert_\(|\bglobal_enum\b|^\s{0,8}(?:locals|vars)\(\)"
    r"|[(,] *globals\(\)|\b__path__\b",
    re.M,
)
_MOST_LIBRARY_FILES = 2000


@dataclass(frozen=True)
class Class:
    path: Path
    node: ast.ClassDef

    @property
    def is_stub(self) -> bool:
        return self.path.suffix == ".pyi"


def altered_when_made(lineage: Sequence[Class]) -> str | None:
    """Other code gets to alter the class as it is made, its constructor included."""
    for ancestor in lineage:
        if ancestor.is_stub and is_standard(ancestor.path):
            continue
        node = ancestor.node
        metaclasses = {last_name(word.value) for word in node.keywords if word.arg == "metaclass"}
        if metaclasses - _PLAIN_METACLASSES:
            return f"`{node.name}` has a metaclass"
        if not ancestor.is_stub and set(map(last_name, node.decorator_list)) - _PLAIN_DECORATORS:
            return f"a decorator may alter `{node.name}`"
        for method in node.body:
            is_hook = isinstance(method, Function) and method.name == "__init_subclass__"
            if is_hook and _sets_by_name(method):
                return f"`{node.name}` alters its subclasses"
    return None


def makes_attributes(lineage: Sequence[Class]) -> str | None:
    """The class makes attributes whose names are known only when it runs."""
    for ancestor in lineage:
        if ancestor.is_stub:
            continue
        methods = {member.name for member in ancestor.node.body if isinstance(member, Function)}
        if methods & _HOOKS or _sets_by_name(ancestor.node):
            return f"`{ancestor.node.name}` makes attributes as it runs"
    return None


def module_magic(path: Path, text: str) -> str | None:
    if path.suffix == ".pyi":
        # The standard library's stubs list the names that it makes; a library's may not.
        text = "" if is_standard(path) else read_text(path.with_suffix(".py"))
    return "the module makes names as it runs" if _MODULE_MAGIC.search(text) else None


def left_out_of_stubs(name: str, paths: Sequence[Path], is_global: bool = False) -> str | None:
    """The code behind a stub defines `name`, in a class or, if `is_global`, in the module."""
    forms = rf"(?:def|class|import) {name}\b|{name} = "
    definition = re.compile(f"^(?:{forms})" if is_global else rf"\bself\.{name} = ", re.M)
    for path in (path for path in paths if path.suffix == ".pyi"):
        code = path
        if is_standard(path):
            inner = itertools.takewhile(lambda part: part != "stdlib", reversed(path.parts))
            code = Path(sysconfig.get_path("stdlib"), *reversed(list(inner)))
        if definition.search(read_text(code.with_suffix(".py"))):
            return "its stub leaves out a name that its code has"
    return None


def set_elsewhere(name: str, owners: Sequence[str], texts: Mapping[Path, str]) -> str | None:
    """Code outside the classes called `owners` gives some object an attribute `name`."""
    for path, source in _mentioning([name, *owners], texts, "setattr("):
        for node in source.nodes:
            match node:
                case ast.Attribute(value=target, attr=attr, ctx=ast.Store()) if attr == name:
                    if last_name(target) not in _SELF:
                        return f"{path.name} sets `{name}` from outside"
                case ast.Call(func=ast.Name("setattr"), args=[target, key, _]):
                    is_named = isinstance(key, ast.Constant)
                    if (
                        getattr(key, "value", None) == name
                        if is_named
                        else (last_name(target) in owners)
                    ):
                        return f"{path.name} sets attributes from outside"
    return None


def in_subclass(name: str, owner: str, texts: Mapping[Path, str], mixes: bool) -> str | None:
    """The object may be of a subclass that has `name`; or, if `mixes`, of one with more bases."""
    for node in descendants(owner, texts):
        if name in _members(node):
            return f"its subclass `{node.name}` has it"
        if mixes and len(set(map(last_name, node.bases)) - {"Generic", "ABC"}) > 1:
            return f"`{node.name}` mixes it with other classes"
    return None


def borrows_attributes(owner: str, text: str) -> bool:
    """Whether the class `owner` in `text` reads attributes of `self` that it does not define."""
    source = parse(text)
    return any(
        isinstance(inner, ast.Attribute)
        and last_name(inner.value) == "self"
        and not inner.attr.startswith("__")
        and inner.attr not in members
        for node in (source.classes if source else ())
        if node.name == owner and (members := _members(node))
        for inner in ast.walk(node)
    )


def descendants(owner: str, texts: Mapping[Path, str]) -> Iterator[ast.ClassDef]:
    """The subclasses of `owner`, by name alone, which is quick and errs towards a warning."""
    seen, generation = {owner}, {owner}
    while generation:
        names, children = "|".join(generation), set[str]()
        heading = re.compile(rf"class \w+[\[(][^:]*\b(?:{names})\b")
        renaming = re.compile(rf"(?:{names}) as (\w+)")
        for text in texts.values():
            if not any(name in text for name in generation):
                continue
            aliases = set(renaming.findall(text))
            if (aliases or heading.search(text)) and (source := parse(text)):
                for node in source.classes:
                    if (generation | aliases).intersection(map(last_name, node.bases)):
                        children.add(node.name)
                        yield node
        generation = children - seen
        seen |= children


def is_standard(path: Path) -> bool:
    """Whether `path` is one of ty's own stubs for the standard library."""
    return "typeshed" in path.parts and "stdlib" in path.parts


def library_of(path: Path) -> Path:
    """The outermost package that holds `path`, or else `path` itself."""
    packages = [
        folder
        for folder in path.parents[:8]
        if any((folder / f"__init__{suffix}").is_file() for suffix in (".py", ".pyi"))
    ]
    return packages[-1] if packages else path


def library_texts(path: Path) -> dict[Path, str]:
    library = library_of(path)
    files: Iterable[Path] = [path]
    if library.is_dir():
        files = (file for folder in walk(library) for file in folder.files())
    wanted = (
        file for file in files if file.suffix in (".py", ".pyi") and "tests" not in file.parts[-5:]
    )
    return {file: read_text(file) for file in itertools.islice(wanted, _MOST_LIBRARY_FILES)}


def _mentioning(
    names: Sequence[str], texts: Mapping[Path, str], call: str
) -> Iterator[tuple[Path, Source]]:
    """The files that may assign to the first of `names`, or pass any of them to `call`."""
    assigned = re.compile(rf"\.{names[0]}\b(?<!self\.{names[0]})[^\n(=]*=(?!=)")
    passed = re.compile(rf"{re.escape(call)}[^)]*\b(?:{'|'.join(names)})\b")
    for path, text in texts.items():
        if (assigned.search(text) or passed.search(text)) and (source := parse(text)):
            yield path, source


def _sets_by_name(scope: ast.AST) -> bool:
    for node in ast.walk(scope):
        match node:
            case ast.Call(func=function, args=[first, *_]) if last_name(function) in _SETTERS:
                if last_name(first) in _SELF | {"type", "__class__", "obj", "instance"}:
                    return True
            case (
                ast.Subscript(value=table, ctx=ast.Store())
                | ast.Attribute(value=table, attr="update" | "setdefault")
            ) if last_name(table) in ("__dict__", "vars"):
                return True
            case ast.Attribute(attr="__dict__" | "__class__", ctx=ast.Store()):
                return True
    return False


def _members(node: ast.ClassDef) -> set[str]:
    names = set()
    for inner in ast.walk(node):
        if isinstance(inner, Function | ast.ClassDef):
            names.add(inner.name)
        elif isinstance(inner, ast.Attribute) and isinstance(inner.ctx, ast.Store):
            names.add(inner.attr)
        elif isinstance(inner, ast.Assign | ast.AnnAssign) and inner.col_offset <= (
            node.body[0].col_offset + 4
        ):
            targets = inner.targets if isinstance(inner, ast.Assign) else [inner.target]
            names.update(map(last_name, targets))
    return names
