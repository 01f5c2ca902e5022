"""A refinement's ideas as a table, and the results that they split into."""

from rich.table import Table
from rich.text import Text

from techlead.cli.terminal import CHECK_STYLES, console, plain, say
from techlead.core.refinement import Idea, Refinement, title_of


def show_ideas(refinement: Refinement) -> None:
    table = Table(show_lines=True, header_style="bold")
    for heading in ("idea", "votes", "checks", "critique"):
        table.add_column(heading, overflow="fold")
    if refinement.split:
        table.add_column(plain(refinement.split), overflow="fold")
    for idea in refinement.ideas:
        mark = (
            " (won)"
            if idea.label == refinement.winner
            else " (repair)"
            if idea.origin == "repair"
            else ""
        )
        cells = [plain(idea.label + mark, "bold"), plain(str(idea.votes)), _checks(idea)]
        cells.append(plain("\n".join(idea.flaws)))
        table.add_row(*cells, *([plain(idea.on_split)] if refinement.split else []))
    console().print(table)
    for note in refinement.notes:
        say(note, "yellow")
    say(f"{refinement.why}\n", "bold")


def show_sides(refinement: Refinement) -> None:
    if not refinement.sides:
        return
    say(f"The ideas disagree on {refinement.split}:", "bold")
    for side in refinement.sides:
        is_proposed = refinement.chosen in side.ideas
        whose = "this change" if is_proposed else title_of(side.best)
        say(f"  {side.result} ({side.support}): {whose}", "bold" if is_proposed else "")
    if refinement.dissent:
        say(refinement.dissent, "bold yellow")


def _checks(idea: Idea) -> Text:
    if idea.status == "unchanged":
        return plain("the same as the original", "dim")
    rows = []
    for status, style in CHECK_STYLES.items():
        if checks := [check for check in idea.checks if check.status == status]:
            detail = f": {checks[0].detail}" if status == "failed" else ""
            rows.append(
                plain(f"{', '.join(check.name for check in checks)} {status}{detail}", style)
            )
    return Text("\n").join(rows)
