"""What the code does with its parameters, which is the evidence for their types."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from techlead.guard.analysis.nodes import Function
from techlead.guard.analysis.symbols import Symbols

_SAME_ITEMS = ("sorted", "reversed", "list", "set", "tuple", "iter", "frozenset", "deque")
_NUMERIC = ("abs", "round", "divmod", "pow", "sqrt", "floor", "ceil", "log", "exp", "float")
_WHOLE = ("range", "chr", "bin", "hex", "oct", "gcd", "isqrt", "factorial")
_ITERATING = (*_SAME_ITEMS, "any", "all", "enumerate", "zip", "Counter", "fromkeys", "chain", "len")
_MATCHING = ("match", "search", "fullmatch", "findall", "finditer", "sub", "split")
_PARSERS = ("json", "load", "loads", "safe_load", "DictReader")
_TABLES = (ast.List, ast.Tuple, ast.Set, ast.Dict)
_TAKES_A_NUMBER = re.compile(r"[^%]*%[\d.]*[dif][^%]*")
_ARITHMETIC = (ast.Sub, ast.Div, ast.FloorDiv, ast.Pow)


@dataclass(eq=False)
class Use:
    """All that is done with one value."""

    name: str = ""
    traits: set[str] = field(default_factory=set)
    constants: list[Any] = field(default_factory=list)
    """What it is compared or combined with."""
    classes: list[str] = field(default_factory=list)
    """What `isinstance` asks about it."""
    methods: dict[str, int] = field(default_factory=dict)
    """With the number of arguments. The method "" is the value itself."""
    parts: dict[tuple[str, Any], "Use"] = field(default_factory=dict)
    """By ("item", None), ("index", None), ("key", text), ("attribute", name) or ("at", number)."""

    def part(self, kind: str, which: Any = None) -> "Use":
        return self.parts.setdefault((kind, which), Use(which if isinstance(which, str) else ""))


def parameters(function: Function) -> list[str]:
    given = function.args
    listed = (*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs)
    return [parameter.arg for parameter in listed if parameter]


def find_uses(name: str, tables: Sequence[Symbols]) -> dict[str, Use]:
    """How each parameter of the function `name` is used, under its name in the first version."""
    versions = [
        (symbols, symbols.functions[name]) for symbols in tables if name in symbols.functions
    ]
    uses = (
        {parameter: Use(parameter) for parameter in parameters(versions[0][1])} if versions else {}
    )
    for symbols, function in versions:
        names = parameters(function)
        scope = dict(zip(names, uses.values(), strict=False)) if len(names) == len(uses) else {}
        reader = _Reader(symbols, name, scope | {n: uses[n] for n in names if n in uses}, 2)
        if function.args.vararg and function.args.vararg.arg in reader.scope:
            rest = function.args.vararg.arg
            reader.scope[rest] = Use(parts={("item", None): reader.scope[rest]})
        for statement in function.body:
            reader.visit(statement)
        owner, _, last = name.rpartition(".")
        # What a constructor stores is put to use in the other methods.
        for method in symbols.methods(owner) if last == "__init__" else ():
            if method != name:
                stored = {key: use for key, use in reader.scope.items() if key.startswith("self.")}
                _Reader(symbols, method, stored, 0).visit(symbols.functions[method])
    return uses


def find_document(names: Sequence[str], tables: Sequence[Symbols]) -> Use:
    """All that the functions `names` do with data that they parse from files or replies."""
    document = Use()
    for symbols in tables:
        for name in filter(symbols.functions.__contains__, symbols.reached_from(names)[:10]):
            reader = _Reader(symbols, name, {}, 1)
            reader.document = document
            reader.visit(symbols.functions[name])
    return document


class _Reader(ast.NodeVisitor):
    document: Use | None = None
    """What everything parsed stands for. With none, it is a part of what it is parsed from."""

    def __init__(self, symbols: Symbols, name: str, scope: dict[str, Use], depth: int) -> None:
        self._symbols, self._name, self.scope, self._depth = symbols, name, scope, depth
        self._tables: dict[str, list[Any]] = {}
        """The constants that local variables hold."""

    def use(self, node: ast.AST | None) -> Use:
        """What `node` stands for. Anything that does not come from a parameter is a throwaway."""
        match node:
            case ast.Name(name):
                return self.scope.get(name) or Use()
            case ast.Call(ast.Attribute(attr=parser)) if self.document and parser in _PARSERS:
                return self.document
            case ast.Call(ast.Attribute(ast.Name("json"), "loads"), [text]):
                return self.use(text).part("json")
            case ast.Attribute(ast.Name("self"), attribute):
                return self.scope.get(f"self.{attribute}") or Use()
            case ast.Attribute(value, attribute):
                return self.use(value).part("attribute", attribute)
            case ast.Subscript(value, ast.Slice()):
                return self._mark(value, "sequence")
            case ast.Subscript(value, ast.Constant(str(key))):
                return self.use(value).part("key", key)
            case ast.Subscript(value, index):
                is_name = isinstance(index, ast.Name)
                return self._mark(value, "indexed" if is_name else "sequence").part("index")
            case ast.Call(ast.Attribute(value, "get" | "pop"), [ast.Constant(str(key)), *_]):
                self.use(value).part("key", key).traits.add("optional")
                return self.use(value).part("key", key)
            case ast.Call(ast.Attribute(value, "values")):
                return Use(parts={("item", None): self.use(value).part("index")})
            case ast.Call(ast.Attribute(value, "items")):
                return _rows([self.use(value).part("item"), self.use(value).part("index")])
            case ast.Call(ast.Name("enumerate"), [first, *_]):
                return _rows([Use(), self._item(first)])
            case ast.Call(ast.Name("zip"), arguments):
                return _rows([self._item(argument) for argument in arguments])
            case ast.Call(ast.Name(name), [first, *_]) if name in _SAME_ITEMS:
                return Use(parts={("item", None): self._item(first)})
            case ast.Call(ast.Name("min" | "max" | "next"), [only]):
                return self._item(only)
            case ast.BoolOp(_, [first, *_]) | ast.Await(first) | ast.IfExp(_, first):
                return self.use(first)
        return Use()

    def _mark(self, node: ast.AST, trait: str) -> Use:
        use = self.use(node)
        use.traits.add(trait)
        return use

    def _item(self, node: ast.AST) -> Use:
        return self._mark(node, "iterable").part("item")

    def _bind(self, target: ast.AST, use: Use) -> None:
        match target:
            case ast.Name(name):
                use.name = use.name or name
                self.scope[name] = use
            case ast.Attribute(ast.Name("self"), attribute):
                self.scope[f"self.{attribute}"] = use
            case ast.Tuple(targets) | ast.List(targets):
                for position, inner in enumerate(targets):
                    self._bind(inner, use.part("at", position))

    def visit(self, node: ast.AST) -> None:
        match node:
            case ast.For(target, iterable) | ast.AsyncFor(target, iterable):
                self._bind(target, self._item(iterable))
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                for loop in node.generators:
                    self._bind(loop.target, self._item(loop.iter))
            case ast.Call():
                self._call(node)
            case ast.BinOp(left, operator, right) | ast.AugAssign(left, operator, right):
                self._operate(left, operator, right)
            case ast.UnaryOp(ast.USub(), operand):
                self._mark(operand, "number")
            case ast.Compare(left, operators, others):
                for comparison in zip([left, *others], operators, others, strict=False):
                    self._compare(*comparison)
            case ast.If(test) | ast.IfExp(test) | ast.UnaryOp(ast.Not(), test):
                self._mark(test, "tested")
            case ast.Subscript(value, ast.Slice(lower, upper, step)):
                self.use(node)
                for bound in filter(None, (lower, upper, step)):
                    self._mark(bound, "int")
            case ast.Subscript(value, index):
                self.use(node)
                self.use(index).constants += self._literals(value)
            case ast.Attribute():
                self.use(node)
            case ast.withitem(manager, target):
                self.use(manager).methods["__enter__"] = 0
                if target:
                    self._bind(target, self.use(manager))
        self.generic_visit(node)
        if isinstance(node, ast.Assign | ast.AnnAssign):
            self._assign(node)

    def _assign(self, node: ast.Assign | ast.AnnAssign) -> None:
        use = self.use(node.value)
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            if isinstance(target, ast.Name) and isinstance(node.value, _TABLES):
                self._tables[target.id] = self._literals(node.value)
            # `n = abs(n)` leaves `n` of the kind that it was, and `n = int(n)` does not.
            is_converted = isinstance(node.value, ast.Call) and not use.parts and not use.name
            if use.name or use.parts or is_converted or not isinstance(target, ast.Name):
                self._bind(target, use)

    def _literals(self, node: ast.AST) -> list[Any]:
        """The constants that `node` is, or holds as its items or keys."""
        match node:
            case ast.Constant(value):
                return [value]
            case ast.UnaryOp(ast.USub(), ast.Constant(value)):
                return [value]
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return [item.value for item in items if isinstance(item, ast.Constant)]
            case ast.Dict(keys):
                return [key.value for key in keys if isinstance(key, ast.Constant)]
            case ast.Name(name) if name in self._tables:
                return self._tables[name]
            case ast.Name(name) if name in self._symbols.variables and name not in self.scope:
                value = getattr(self._symbols.parts[name][-1], "value", None)
                return self._literals(value) if value and not isinstance(value, ast.Name) else []
        return []

    def _operate(self, left: ast.AST, operator: ast.operator, right: ast.AST) -> None:
        for side, other in ((left, right), (right, left)):
            constants = self._literals(other)
            if isinstance(operator, ast.Mult) and (
                isinstance(other, ast.List) or any(isinstance(c, str) for c in constants)
            ):
                self._mark(side, "int")
            elif isinstance(operator, ast.Add) and isinstance(other, ast.List):
                self._mark(side, "sequence")
            elif isinstance(operator, ast.Mod) and any(
                _TAKES_A_NUMBER.fullmatch(str(c)) for c in constants
            ):
                self._mark(side, "number").constants.append(0.5)
            elif not (isinstance(operator, ast.Mod) and any(isinstance(c, str) for c in constants)):
                is_numeric = isinstance(operator, (*_ARITHMETIC, ast.Mult, ast.Mod))
                self._mark(side, "number" if is_numeric else "added").constants += constants

    def _compare(self, left: ast.AST, operator: ast.cmpop, right: ast.AST) -> None:
        if isinstance(operator, ast.In | ast.NotIn):
            container = self._mark(right, "iterable")
            if isinstance(left, ast.Constant) and isinstance(left.value, str):
                container.traits.add(f"has {left.value}")
        else:
            self.use(right).constants += self._literals(left)
        self.use(left).constants += self._literals(right)

    def _call(self, node: ast.Call) -> None:
        callee, arguments = node.func, node.args
        name = getattr(callee, "attr", None) or getattr(callee, "id", "")
        if isinstance(callee, ast.Attribute):
            self.use(callee.value).methods[name] = len(arguments)
        else:
            self.use(callee).methods[""] = len(arguments)
        self.use(node)
        if not arguments:
            return
        for argument in arguments:
            if name in _WHOLE or name in _NUMERIC:
                self._mark(argument, "int" if name in _WHOLE else "number")
        if name in ("sum", "join"):
            self._item(arguments[0]).traits.add("number" if name == "sum" else "str")
        elif name in _ITERATING or (name in ("min", "max") and len(arguments) == 1):
            self._item(arguments[0])
        elif name in ("map", "filter"):
            self._item(arguments[-1])
        elif name == "ord" or (name in _MATCHING and isinstance(callee, ast.Attribute)):
            self._mark(arguments[-1], "str")
        elif name == "isinstance" and len(arguments) == 2:
            self.use(arguments[0]).classes += _classes_in(arguments[1])
        for option in node.keywords:
            if (
                option.arg == "key"
                and isinstance(option.value, ast.Lambda)
                and option.value.args.args
            ):
                self.scope[option.value.args.args[0].arg] = self._item(arguments[0])
        self._follow(node, name)

    def _follow(self, node: ast.Call, name: str) -> None:
        """Read on in a function of the same module, to which values are passed."""
        is_method = isinstance(node.func, ast.Attribute)
        if is_method:
            name = f"{self._name.rpartition('.')[0]}.{name}"
        helper = self._symbols.functions.get(name)
        if helper and self._depth and name != self._name:
            given = zip(parameters(helper)[is_method:], map(self.use, node.args), strict=False)
            reader = _Reader(self._symbols, name, dict(given), self._depth - 1)
            reader.document = self.document
            reader.visit(helper)


def _classes_in(node: ast.AST) -> list[str]:
    match node:
        case ast.Tuple(parts):
            return [name for part in parts for name in _classes_in(part)]
        case ast.BinOp(left, _, right):
            return _classes_in(left) + _classes_in(right)
    return [ast.unparse(node)] if isinstance(node, ast.Name | ast.Attribute) else []


def _rows(columns: list[Use]) -> Use:
    row = Use(parts={("at", position): use for position, use in enumerate(columns)})
    return Use(parts={("item", None): row})
