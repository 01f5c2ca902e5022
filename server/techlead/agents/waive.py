"""Adding the comment that waives a rule on one line."""

from techlead.core.document import Document
from techlead.core.errors import InputError
from techlead.core.rules import ignore_comment
from techlead.syntax.lexing import Kind
from techlead.syntax.outline import outline


def waived(document: Document, line: int, rule_id: str) -> str:
    """The text with the comment added.

    A line in a long string, or ending in a backslash, shares a later line's comment.
    """
    scanned, lines = outline(document.text).lines, list(document.lines)
    for number in range(line, len(lines)):
        goes_on = any(
            following.kind is Kind.IN_STRING for following in scanned[number + 1 : number + 2]
        )
        if not goes_on and not scanned[number].code.endswith("\\"):
            lines[number] = ignore_comment(lines[number], rule_id)
            return "".join(lines)
    raise InputError("That line can take no comment: finish its statement first.")
