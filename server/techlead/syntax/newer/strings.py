"""The nodes of t-strings, and of the f-strings that Python 3.12 began to allow."""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from techlead.syntax.newer.nodes import verbatim
from techlead.syntax.newer.pieces import Pieces
from techlead.syntax.tokenizer import Field, Parts, Token, parts_at

_IN_LITERAL_TEXT = re.compile(r'\\N\{[^{}]*\}|\\[^{}]|\{\{|\}\}|["\n\\]')
_AS_IN_A_PLAIN_STRING = {"{{": "{", "}}": "}", '"': '\\"', "\n": "\\n", "\\": "\\\\"}
_BARE_IN_A_FIELD = (ast.Tuple, ast.Yield, ast.YieldFrom)


def prefix_of(string: Token) -> str:
    return string.text.partition(string.text[-1])[0].lower()


def joined_string(pieces: Pieces, strings: Sequence[Token]) -> ast.expr:
    """The node of adjacent strings, of which one at least is an f-string or a t-string."""
    prefixes = [prefix_of(string) for string in strings]
    is_template = "t" in prefixes[0]
    if any("b" in prefix or ("t" in prefix) != is_template for prefix in prefixes):
        raise SyntaxError("these kinds of string cannot be joined")
    builder = _Builder(pieces, is_template)
    start, end = strings[0].start, strings[-1].end
    values = [value for string in strings for value in builder.values_of_string(string)]
    node = pieces.place(ast.JoinedStr(_merged(values)), start, end)
    if not is_template and _survives_unparsing(node):
        return node
    source = f"{'t' if is_template else 'f'}'{builder.source_of(node, in_spec=False)}'"
    return pieces.place(verbatim(source, [node]), start, end)


class _Builder:
    def __init__(self, pieces: Pieces, is_template: bool) -> None:
        self._pieces, self._is_template = pieces, is_template
        self._as_written: dict[ast.expr, str] = {}
        """The expressions of a t-string's fields: code can read their text, spaces and all."""

    def values_of_string(self, string: Token) -> list[ast.expr]:
        prefix = prefix_of(string)
        if not {"f", "t"} & set(prefix):
            return [self._pieces.expression([string])]
        if not (parts := parts_at(self._pieces.text, string.start + len(prefix))):
            raise SyntaxError("malformed string")
        return list(self._values(parts, is_raw="r" in prefix))

    def source_of(self, node: ast.expr, *, in_spec: bool) -> str:
        """What stands between single quotes for `node`, the same however it was quoted."""
        match node:
            case ast.JoinedStr(values):
                return "".join(self.source_of(value, in_spec=in_spec) for value in values)
            case ast.FormattedValue(value, conversion, spec):
                code = ast.unparse(ast.Starred(value, ast.Load()))[1:]  # Brackets a lambda.
                code = f" {code}" if code.startswith("{") else code
                code = code if in_spec else self._as_written.get(value, code)
                code += f"!{chr(conversion)}" if conversion > 0 else ""
                code += f":{self.source_of(spec, in_spec=True)}" if spec else ""
                return f"{{{code}}}"
        # With a double quote in it, `repr` uses single ones.
        text = repr(f'"{ast.literal_eval(node)}')[2:-1]
        left, right = (r"\x7b", r"\x7d") if in_spec else ("{{", "}}")
        return text.replace("{", left).replace("}", right)

    def _values(self, parts: Parts, *, is_raw: bool) -> Iterator[ast.expr]:
        place = self._pieces.place
        for item in parts.items:
            if isinstance(item, Token):
                yield place(ast.Constant(_decoded(item.text, is_raw)), item.start, item.end)
                continue
            if item.label_end:
                label = ast.Constant(self._without_comments(item, item.label_end))
                yield place(label, item.start + 1, item.label_end)
            yield place(self._field(item, is_raw), item.start, item.end)

    def _field(self, field: Field, is_raw: bool) -> ast.expr:
        value = self._pieces.expression(field.expression, _BARE_IN_A_FIELD)
        if self._is_template:
            self._as_written[value] = self._without_comments(field, field.expression_end)
        spec = None
        if field.spec:
            values = _merged(list(self._values(field.spec, is_raw=is_raw)))
            spec = self._pieces.place(ast.JoinedStr(values), field.spec.start, field.spec.end)
        conversion = field.conversion or ("r" if field.label_end and not spec else "")
        return ast.FormattedValue(value, ord(conversion) if conversion else -1, spec)

    def _without_comments(self, field: Field, end: int) -> str:
        """The text of a field, from just after its brace up to `end`."""
        kept, position = [], field.start + 1
        for token in (*field.expression, Token("", end, end)):
            kept += [re.sub("#.*", "", self._pieces.text[position : token.start]), token.text]
            position = token.end
        return "".join(kept)


def _decoded(text: str, is_raw: bool) -> str:
    if is_raw:
        return text.replace("{{", "{").replace("}}", "}")
    plain = _IN_LITERAL_TEXT.sub(lambda found: _AS_IN_A_PLAIN_STRING.get(found[0], found[0]), text)
    return str(ast.literal_eval(f'"{plain}"'))


def _merged(values: list[ast.expr]) -> list[ast.expr]:
    """The values with adjacent texts as one, and no empty text."""
    merged: list[ast.expr] = []
    for value in values:
        match merged[-1:], value:
            case [ast.Constant(str(before)) as last], ast.Constant(str(text)):
                last.value = before + text
                last.end_lineno, last.end_col_offset = value.end_lineno, value.end_col_offset
            case _:
                merged.append(value)
    return [value for value in merged if not isinstance(value, ast.Constant) or value.value]


def _survives_unparsing(node: ast.JoinedStr) -> bool:
    with suppress(SyntaxError, ValueError):
        return ast.dump(ast.parse(ast.unparse(node), mode="eval").body) == ast.dump(node)
    return False
