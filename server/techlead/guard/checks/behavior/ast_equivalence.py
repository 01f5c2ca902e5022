"""Proof from the syntax trees that a change adds only docstrings, or only type hints."""

import ast
import copy
import difflib
import re
from collections.abc import Iterator

from techlead.core.evidence import CheckResult, Finding
from techlead.guard.analysis.change import FileAnalysis
from techlead.guard.analysis.nodes import Function
from techlead.guard.verdict import conclude
from techlead.syntax.newer.nodes import alias_name, unparse
from techlead.syntax.parsing import parse_python

_TYPE_MAKERS = ("TypeVar", "ParamSpec", "TypeVarTuple", "NewType")
_TYPING = ("typing", "collections.abc")
_FIELD_MAKERS = ("dataclass", "define", "frozen", "NamedTuple", "TypedDict", "BaseModel")
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
_HOLDERS = (ast.Module, ast.stmt, ast.ExceptHandler, ast.match_case)


def check_ast_equivalence(file: FileAnalysis, hints: bool) -> CheckResult:
    """Check that only docstrings differ, or with `hints`, only type hints.

    Raises one of `PARSE_ERRORS` if a text has no syntax tree.
    """
    if hints:
        # Taking the hints out alters a tree, and parsing is quicker than copying the shared one.
        old, new = parse_python(file.old.text), parse_python(file.new.text)
        hinted = _names(old) | _names(new) | _quoted_names(new) | {"annotations"}
        _WithoutHints().visit(old)
        _WithoutHints().visit(new)
        _drop_support(new, hinted, _running_names(new), old)
        _drop_support(old, hinted, _running_names(old), new)
    else:
        old, new = file.old.symbols.tree, file.new.symbols.tree
    allowed = "type hints" if hints else "docstrings"
    before, after = list(_rows(old, 0)), list(_rows(new, 0))
    a, b = ([row[:2] for row in rows] for rows in (before, after))
    matcher = difflib.SequenceMatcher(None, a, b, autojunk=False)
    findings = []
    for tag, i1, i2, j1, j2 in matcher.get_opcodes():
        if tag == "equal":
            continue
        was, now = (
            f"`{rows[0][1].strip()[:80]}`" if rows else "" for rows in (before[i1:i2], after[j1:j2])
        )
        what = (
            f"{was} became {now}"
            if was and now
            else f"{was or now} was {'removed' if was else 'added'}"
        )
        if was == now:
            what = (
                f"{was} moved to another block"
                if before[i1][0] != after[j1][0]
                else f"{was} changed"
            )
        line = after[min(j1, len(after) - 1)][2] if after else 1
        message = f"Only {allowed} may change, but {what}"
        findings.append(Finding("behavior", "error", file.path, line, message))
    needs = ", and what they need," if hints else ""
    return conclude(
        "behavior", findings, f"The syntax trees show that only {allowed}{needs} changed."
    )


def _rows(node: ast.AST, depth: int) -> Iterator[tuple[int, str, int]]:
    """Each statement without those inside it: its depth, its source and its line."""
    for name, value in ast.iter_fields(node):
        inner = (
            [item for item in value if isinstance(item, _HOLDERS)]
            if isinstance(value, list)
            else []
        )
        if inner and name in ("orelse", "finalbody"):
            yield depth - 1, "else:" if name == "orelse" else "finally:", value[0].lineno
        for child in inner:
            if not isinstance(child, ast.Pass):
                yield depth, _header(child), getattr(child, "lineno", 1)
                yield from _rows(child, depth + 1)


def _header(node: ast.AST) -> str:
    header = copy.copy(node)
    vars(header).update({name: [] for name in _BLOCKS if hasattr(node, name)})
    return " ".join(unparse(header).strip().split("\n"))


class _WithoutHints(ast.NodeTransformer):
    def __init__(self) -> None:
        self._makes_fields = False

    def visit(self, node: ast.AST) -> ast.AST | None:
        outer = self._makes_fields
        if isinstance(node, ast.ClassDef):
            marks = " ".join(map(ast.unparse, node.decorator_list + node.bases))
            self._makes_fields = any(maker in marks for maker in _FIELD_MAKERS)
            node.bases = [base for base in node.bases if "Generic[" not in ast.unparse(base)]
        elif isinstance(node, Function):
            self._makes_fields, node.returns = False, None
        elif isinstance(node, ast.arg):
            node.annotation = None
        if hasattr(node, "type_params"):
            node.type_params = []
        self.generic_visit(node)
        self._makes_fields = outer
        if not isinstance(node, ast.AnnAssign):
            return node
        # In a dataclass and its like, an annotation is what makes a name a field.
        if outer and "ClassVar" not in ast.unparse(node.annotation):
            node.annotation = ast.Constant(...)
            return node
        return node.value and ast.copy_location(ast.Assign([node.target], node.value), node)


def _names(tree: ast.AST) -> set[str]:
    loaded = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    return {node.id for node in loaded if isinstance(node.ctx, ast.Load)}


def _running_names(tree: ast.Module) -> set[str]:
    """The names that code uses. What a `type` statement names counts only if the alias does."""
    aliases = {name: node for node in tree.body if (name := alias_name(node))}
    used = _names(ast.Module([node for node in tree.body if not alias_name(node)], []))
    while reached := used & aliases.keys():
        used.update(*(_names(aliases.pop(name)) for name in reached))
    return used


def _quoted_names(tree: ast.AST) -> set[str]:
    hints = (
        getattr(node, "annotation", None) or getattr(node, "returns", None)
        for node in ast.walk(tree)
    )
    return {word for hint in hints if hint for word in re.findall(r"\w+", ast.unparse(hint))}


def _drop_support(tree: ast.Module, hinted: set[str], used: set[str], other: ast.Module) -> None:
    """Take out the imports, type variables and aliases that serve hints and no running code."""
    shared = {ast.dump(statement) for statement in other.body}
    kept = [statement for statement in tree.body if not _is_support(statement, hinted, used)]
    used = _names(ast.Module(kept, []))
    body: list[ast.stmt] = []
    for node in tree.body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            # One a name, so that a name which joins an old import leaves that unchanged.
            for alias in node.names:
                single = copy.copy(node)
                single.names = [alias]
                name = alias.asname or alias.name.partition(".")[0]
                is_for_hints = name in hinted or getattr(node, "module", "") in _TYPING
                if name in used or name == "*" or not is_for_hints:
                    body.append(single)
        elif ast.dump(node) in shared or not _is_support(node, hinted, used):
            body.append(node)
    tree.body = body


def _is_support(node: ast.stmt, hinted: set[str], used: set[str]) -> bool:
    if alias := alias_name(node):
        return alias in hinted - used
    match node:
        case ast.If(test, _, []):
            return bool(re.fullmatch(r"(\w+\.)?TYPE_CHECKING", ast.unparse(test)))
        case ast.Assign([ast.Name(name)], value) if name in hinted - used:
            if isinstance(value, ast.Call):
                return ast.unparse(value.func).endswith(_TYPE_MAKERS)
            return isinstance(value, ast.Subscript | ast.Name | ast.Attribute) or (
                isinstance(value, ast.BinOp) and isinstance(value.op, ast.BitOr)
            )
    return False
