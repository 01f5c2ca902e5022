"""A module's symbol table: its syntax tree, taken apart into the things that have names."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from techlead.guard.analysis.nodes import Function, without_docstrings
from techlead.syntax.newer.nodes import type_params_of

CONSTRUCTORS = ("__init__", "__post_init__", "__new__")


@dataclass
class Symbols:
    """A module's definitions by dotted name. A name may be bound more than once."""

    tree: ast.Module
    """The module without its docstrings."""
    functions: dict[str, Function] = field(default_factory=dict)
    classes: dict[str, ast.ClassDef] = field(default_factory=dict)
    variables: set[str] = field(default_factory=set)
    imports: set[str] = field(default_factory=set)
    parts: dict[str, list[ast.AST]] = field(default_factory=dict)
    """The code that makes each name what it is. For a class, that leaves out its methods."""
    loose: list[ast.AST] = field(default_factory=list)
    """Statements at the top level that bind and alter no name."""
    _mentions: dict[str, frozenset[str]] = field(default_factory=dict, repr=False)

    def fingerprint(self, name: str) -> list[str]:
        return [ast.dump(part) for part in self.parts.get(name, ())]

    def mentions(self, name: str) -> frozenset[str]:
        """The names that the code of `name` uses. Attributes start with a dot."""
        if name not in self._mentions:
            self._mentions[name] = frozenset(self._find_mentions(name))
        return self._mentions[name]

    def _find_mentions(self, name: str) -> set[str]:
        nodes = [node for part in self.parts.get(name, ()) for node in ast.walk(part)]
        local: set[str] = set()
        if name in self.functions:
            local = {node.arg for node in nodes if isinstance(node, ast.arg)}
        names = {node.id for node in nodes if isinstance(node, ast.Name)}
        if name in self.functions:
            defaults = self.functions[name].args
            local -= {node.id for node in ast.walk(defaults) if isinstance(node, ast.Name)}
        return names - local | {
            f".{node.attr}" for node in nodes if isinstance(node, ast.Attribute)
        }

    def reached_from(self, names: Iterable[str]) -> list[str]:
        """`names`, and all of this module that their code uses, nearest first."""
        reached = [name for name in names if name in self.parts]
        for name in reached:
            owner = name.rpartition(".")[0]
            used = [
                self._member(owner, mention) if mention[0] == "." else mention
                for mention in sorted(self.mentions(name))
            ]
            used += [f"{owner or name}.__init__"]
            reached += [
                candidate
                for candidate in used
                if candidate in self.parts and candidate not in reached
            ]
        return reached

    def _member(self, owner: str, attribute: str) -> str:
        """The full name of `.attribute` of the class `owner`, which may inherit it."""
        owners = [owner]
        for name in owners:
            if name + attribute in self.parts:
                return name + attribute
            bases = self.classes[name].bases if name in self.classes else ()
            names = (ast.unparse(base).partition("[")[0] for base in bases)
            owners += (base for base in names if base not in owners)
        return ""

    def uses_hashes(self, names: Iterable[str]) -> bool:
        """Whether what `names` do might depend on the order of a set, which differs by process."""
        parts = (part for name in self.reached_from(names) for part in self.parts[name])
        return any(
            isinstance(node, ast.Set | ast.SetComp)
            or getattr(node, "id", None) in ("set", "frozenset", "hash", "Set")
            or getattr(node, "attr", None) in ("keys", "union", "intersection", "difference")
            for part in parts
            for node in ast.walk(part)
        )

    def altered_by_functions(self) -> set[str]:
        return {name for function in self.functions.values() for name in altered_names(function)}

    def methods(self, owner: str) -> list[str]:
        return [name for name in self.functions if name.rpartition(".")[0] == owner]


def read_symbols(tree: ast.Module) -> Symbols:
    """The symbol table of `tree`. Docstrings are left out, as they do nothing."""
    symbols = Symbols(without_docstrings(tree))
    _collect(symbols, symbols.tree.body, "", ())
    return symbols


def is_private(name: str) -> bool:
    return any(part.startswith("_") and not part.endswith("__") for part in name.split("."))


def _collect(
    symbols: Symbols, body: list[ast.stmt], prefix: str, guards: tuple[ast.AST, ...]
) -> None:
    def bind(name: str, *parts: ast.AST) -> None:
        symbols.parts.setdefault(name, []).extend((*guards, *parts))

    for node in body:
        if isinstance(node, Function):
            if not any("overload" in ast.unparse(decorator) for decorator in node.decorator_list):
                symbols.functions[prefix + node.name] = node
                bind(prefix + node.name, node)
        elif isinstance(node, ast.ClassDef):
            symbols.classes[prefix + node.name] = node
            bind(prefix + node.name, *node.bases, *node.keywords, *node.decorator_list)
            bind(prefix + node.name, *type_params_of(node))
            _collect(symbols, node.body, f"{prefix}{node.name}.", ())
        elif isinstance(node, ast.Import | ast.ImportFrom):
            origin = "." * getattr(node, "level", 0) + (getattr(node, "module", "") or "")
            origin = f"lazy {origin}" if getattr(node, "is_lazy", False) else origin
            for alias in node.names:
                name = alias.asname or alias.name.partition(".")[0]
                symbols.imports.add(prefix + name)
                bind(prefix + name, ast.Constant(f"{origin}:{alias.name}"))
        elif isinstance(node, ast.If) and "__name__" not in ast.unparse(node.test):
            _collect(symbols, node.body + node.orelse, prefix, (*guards, node.test))
        elif isinstance(node, ast.Try):
            rescues = [statement for handler in node.handlers for statement in handler.body]
            _collect(symbols, node.body + rescues + node.orelse + node.finalbody, prefix, guards)
        elif not isinstance(node, ast.Pass):
            names = [] if isinstance(node, ast.If) else list(dict.fromkeys(altered_names(node)))
            names = [
                name for name in names if prefix + name in symbols.parts or _stores(node, name)
            ]
            for name in names:
                bind(prefix + name, node)
                if isinstance(node, ast.Assign | ast.AnnAssign) and _stores(node, name):
                    symbols.variables.add(prefix + name)
            if prefix:
                bind(prefix[:-1], node)
            elif not any(name in symbols.variables for name in names):
                symbols.loose.append(node)


def _stores(statement: ast.stmt, name: str) -> bool:
    return any(
        isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store)
        for node in ast.walk(statement)
    )


def altered_names(node: ast.AST) -> Iterator[str]:
    """The names that a statement binds, or may change by an item, attribute or method."""
    match node:
        case ast.Name(name, ast.Store()):
            yield name
        case ast.Subscript(ast.Name(name), _, ast.Store()) | ast.Attribute(
            ast.Name(name), _, ast.Store()
        ):
            yield name
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name)))):
            yield name
        case ast.comprehension() | ast.Lambda():
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from altered_names(child)
