"""Mechanical rewrites that keep a function's behavior."""

import ast
import copy
from collections.abc import Callable

_MIRRORED = {ast.Lt: ast.Gt, ast.Gt: ast.Lt, ast.LtE: ast.GtE, ast.GtE: ast.LtE, ast.Eq: ast.Eq}
Rule = Callable[[ast.AST], ast.AST | list[ast.stmt] | None]


def rewrites(text: str, function: str) -> list[tuple[str, str]]:
    """Each rewrite that applies to `function`: its kind, and the whole text."""
    found = []
    for kind, rule in _RULES.items():
        tree = holder = ast.parse(text)
        for name in function.split("."):
            parent = holder
            holder = [child for child in parent.body if getattr(child, "name", "") == name][-1]
        if rule is _extracted:
            if parent is tree:
                tree.body[tree.body.index(holder) : tree.body.index(holder) + 1] = rule(holder)
        elif rule is _renamed:
            rule(holder)
        else:
            _Applying(rule).generic_visit(holder)
        result = ast.unparse(ast.fix_missing_locations(tree)) + "\n"
        if result != text:
            found.append((kind, result))
    return found


class _Applying(ast.NodeTransformer):
    def __init__(self, rule: Rule) -> None:
        self._rule = rule

    def visit(self, node: ast.AST) -> object:
        return self._rule(self.generic_visit(node)) or node


def _code(template: str, **parts: ast.AST) -> list[ast.stmt]:
    return ast.parse(template.format(**{k: f"({ast.unparse(v)})" for k, v in parts.items()})).body


def _not(test: ast.expr) -> ast.expr:
    return ast.UnaryOp(ast.Not(), test)


def _inverted(node: ast.AST) -> ast.AST | None:
    if isinstance(node, ast.If | ast.IfExp) and node.orelse:
        return type(node)(_not(node.test), node.orelse, node.body)
    return None


def _de_morgan(node: ast.AST) -> ast.AST | None:
    if isinstance(node, ast.If | ast.While | ast.IfExp) and isinstance(node.test, ast.BoolOp):
        other = ast.Or() if isinstance(node.test.op, ast.And) else ast.And()
        node.test = _not(ast.BoolOp(other, list(map(_not, node.test.values))))
    return None


def _mirrored(node: ast.AST) -> ast.AST | None:
    match node:
        case ast.Compare(left, [op], [ast.Constant() | ast.Name() as right]) if (
            type(op) in _MIRRORED
        ):
            return ast.Compare(right, [_MIRRORED[type(op)]()], [left])
    return None


def _named_result(node: ast.AST) -> list[ast.stmt] | None:
    match node:
        case ast.Return(ast.Call() | ast.BinOp() as value):
            return _code("outcome_ = {v}\nreturn outcome_", v=value)
    return None


def _comprehension_to_loop(node: ast.AST) -> list[ast.stmt] | None:
    match node:
        case ast.Return(ast.ListComp(item, [loop])):
            test = ast.BoolOp(ast.And(), [ast.Constant(True), *loop.ifs])
            template = "out_ = []\nfor {t} in {i}:\n if {c}:\n  out_.append({e})\nreturn out_"
            return _code(template, t=loop.target, i=loop.iter, c=test, e=item)
    return None


def _for_to_while(node: ast.AST) -> list[ast.stmt] | None:
    if not isinstance(node, ast.For) or node.orelse:
        return None
    name = f"rest_{node.lineno}"
    step = f" try:\n  {{t}} = next({name})\n except StopIteration:\n  break"
    code = _code(f"{name} = iter({{i}})\nwhile True:\n{step}", t=node.target, i=node.iter)
    code[1].body += node.body
    return code


def _guard_clause(node: ast.AST) -> ast.AST | None:
    match node:
        case ast.For(body=[*first, ast.If(test, body, [])]):
            node.body = [*first, ast.If(_not(test), [ast.Continue()], []), *body]
    return None


def _while_to_break(node: ast.AST) -> ast.AST | None:
    if isinstance(node, ast.While) and not node.orelse:
        exit_loop = ast.If(_not(node.test), [ast.Break()], [])
        return ast.While(ast.Constant(True), [exit_loop, *node.body], [])
    return None


def _renamed(function: ast.AST) -> None:
    nodes = list(ast.walk(function))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    local = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    for node in nodes:
        # Names that are also bound in some other way are left alone.
        local -= {getattr(node, "arg", None), getattr(node, "name", None)}
        local -= set(node.names) if isinstance(node, ast.Global | ast.Nonlocal) else set()
    for node in names:
        node.id = f"the_{node.id}" if node.id in local else node.id


def _extracted(function: ast.FunctionDef) -> list[ast.stmt]:
    names = [argument.arg for argument in ast.walk(function.args) if isinstance(argument, ast.arg)]
    helper = ast.parse(f"def _do_{function.name}({', '.join(names)}): ...").body[0]
    start = ast.get_docstring(function) is not None
    helper.body, outer = function.body[start:], copy.copy(function)
    outer.body = function.body[:start] + _code(f"return _do_{function.name}({', '.join(names)})")
    return [helper, outer]


_RULES: dict[str, Callable] = {
    "branches swapped": _inverted,
    "De Morgan": _de_morgan,
    "comparison mirrored": _mirrored,
    "result named": _named_result,
    "comprehension to loop": _comprehension_to_loop,
    "for to while": _for_to_while,
    "guard clause": _guard_clause,
    "while to break": _while_to_break,
    "locals renamed": _renamed,
    "helper extracted": _extracted,
}
