"""How a syntax tree holds what this interpreter's `ast` has no node or field for.

| source | node |
|---|---|
| `def f[T]`, `class C[T]` | the usual one, with `type_params`: a verbatim node for each |
| `type X[T] = int` | an `Assign` with `type_params`, which may be empty |
| `lazy import x` | the usual one, with `is_lazy` |
| a t-string, or an f-string that `ast.unparse` cannot write | a verbatim node of a `JoinedStr` |
| `{**x for x in y}` | a `SetComp` of a `Starred` in a `Starred` |

A verbatim node is a `Name` whose `id` is source code, with the nodes inside that code as `parts`.
The rest of the newer syntax has the nodes that Python itself gives it.

`ast.walk` and `ast.dump` see all of this, and `ast.unparse` writes every expression truly. It
leaves out what the first three rows add to a statement, so write statements with `unparse`.
"""

import ast
import copy
from collections.abc import Sequence


def add_field(node: ast.AST, name: str, value: object) -> None:
    """Give one node a field that its class may lack."""
    vars(node).update({"_fields": tuple(dict.fromkeys((*node._fields, name))), name: value})


def verbatim(source: str, parts: Sequence[ast.expr]) -> ast.expr:
    node = ast.Name(source, ast.Load())
    add_field(node, "parts", list(parts))
    return node


def type_params_of(node: ast.AST) -> list[ast.AST]:
    return list(getattr(node, "type_params", ()))


def alias_name(node: ast.AST) -> str | None:
    """The name that a `type` statement binds, whichever interpreter read it."""
    if isinstance(node, ast.Assign) and hasattr(node, "type_params"):
        return ast.unparse(node.targets[0])
    return ast.unparse(vars(node)["name"]) if type(node).__name__ == "TypeAlias" else None


def unparse(node: ast.AST) -> str:
    """Like `ast.unparse`, with type parameters, `type` and `lazy`."""
    if any(_has_more(inner) for inner in ast.walk(node)):
        node = _Spelling().visit(copy.deepcopy(node))
    return ast.unparse(node)


def _has_more(node: ast.AST) -> bool:
    return isinstance(node, ast.stmt) and node._fields != type(node)._fields


class _Spelling(ast.NodeTransformer):
    """Moves what `ast.unparse` would leave out into the names that it writes."""

    def visit(self, node: ast.AST) -> ast.AST:
        self.generic_visit(node)
        if not _has_more(node):
            return node
        parameters = ", ".join(map(ast.unparse, type_params_of(node)))
        brackets = f"[{parameters}]" if parameters else ""
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            node.name += brackets
            return node
        if isinstance(node, ast.Assign):
            node.targets = [ast.Name(f"type {alias_name(node)}{brackets}", ast.Store())]
            return node
        return ast.Expr(ast.Name(f"lazy {ast.unparse(node)}", ast.Load()))
