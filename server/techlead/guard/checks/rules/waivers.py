"""Where `# techlead: ignore[id]` counts."""

from collections import Counter

from techlead.core.changes import FileChange
from techlead.core.document import Span
from techlead.core.rules import ignored_in, without_ignore_comments
from techlead.syntax.lexing import Kind
from techlead.syntax.outline import outline

Waiver = tuple[int, str]
"""A line, from 0, and a rule's id."""


def waivers_in(text: str) -> set[Waiver]:
    """The rules that ignore comments waive, by line.

    A line that can take no comment, as in a long string, shares the next one's.
    """
    lines = outline(text).lines
    waivers = set()
    for number, line in enumerate(lines):
        for rule_id in ignored_in(line.comment) if line.comment else ():
            first = number
            while first and (
                lines[first].kind is Kind.IN_STRING or lines[first - 1].code.endswith("\\")
            ):
                first -= 1
            waivers |= {(covered, rule_id) for covered in range(first, number + 1)}
    return waivers


def lines_to_judge(text: str, span: Span) -> dict[int, str]:
    """The lines to show to the judge.

    They have no ignore comments, so that adding one changes no verdict, and costs no call.
    """
    lines = enumerate(outline(text).lines[span.start : span.stop], span.start)
    return {
        number: f"{line.without_comment}{without_ignore_comments(line.comment)}".rstrip()
        for number, line in lines
    }


def added_waivers(change: FileChange) -> list[Waiver]:
    """The waivers that a change adds.

    One on a line that only moved, or kept where a line was rewritten, is not added.
    """
    old, new = outline(change.before.text).lines, outline(change.after).lines
    removed = Counter(
        line.text.strip() for hunk in change.hunks for line in old[hunk.old.start : hunk.old.stop]
    )
    moved: Counter[str] = Counter()
    suspects = []
    for hunk in change.hunks:
        for number in range(hunk.new.start, hunk.new.stop):
            text = new[number].text.strip()
            if moved[text] < removed[text]:
                moved[text] += 1
            else:
                suspects += [(hunk, number, rule) for rule in ignored_in(new[number].comment)]
    spare: Counter[object] = Counter()
    for hunk in change.hunks:
        for line in old[hunk.old.start : hunk.old.stop]:
            moved[line.text.strip()] -= 1
            if moved[line.text.strip()] < 0:
                spare.update((hunk, rule) for rule in ignored_in(line.comment))
    added = []
    for hunk, number, rule_id in suspects:
        spare[hunk, rule_id] -= 1
        if spare[hunk, rule_id] < 0:
            added.append((number, rule_id))
    return added
