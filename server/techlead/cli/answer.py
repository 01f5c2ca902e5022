"""The agent's answer, at a terminal."""

from techlead.cli.terminal import console, plain, say
from techlead.core.answer import Answer


def show_answer(answer: Answer) -> None:
    output, text = console(), plain(answer.text).plain
    # rich would drop what looks like HTML, and hide where a link leads.
    if output.is_terminal and "<" not in "".join(text.split("```")[::2]):
        from rich.markdown import Markdown  # It brings a parser and a highlighter.

        output.print(Markdown(text, hyperlinks=False))
        output.print()
    elif text:
        say(f"{text}\n")
    if answer.citations:
        sources = (f"{citation.name}:{citation.line}" for citation in answer.citations)
        say(f"Sources: {', '.join(sources)}")
    for note in answer.notes:
        say(note, "yellow", stderr=True)
