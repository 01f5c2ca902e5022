"""The places in the project that an answer cites."""

import re

from techlead.agents.chat.context import AgentContext
from techlead.core.answer import Citation
from techlead.syntax.fences import find_blocks
from techlead.syntax.outline import names_in
from techlead.tools.context import ToolContext
from techlead.tools.errors import ToolError

_PLACE = re.compile(r"(?<![\w./-])([\w./-]+\.[A-Za-z]{1,5})`?(?::|,? lines? )(\d{1,7})")
_MOST_CITATIONS = 6


def find_citations(
    text: str, agent_context: AgentContext, context: ToolContext
) -> tuple[tuple[Citation, ...], list[str]]:
    """The real citations in `text`, and the places that it cites which do not exist.

    A definition that the model was shown counts as cited if the answer names it.
    """
    real, invented = [], []
    prose = text
    for block in find_blocks(text) if "```" in text else ():
        prose = prose.replace(block.code, "")
    for name, line in _PLACE.findall(prose):
        try:
            document = context.read(name)
        except ToolError:
            invented += [f"{name}:{line}"] if name.endswith(".py") else []
            continue
        if 0 < int(line) <= len(document.lines):
            real.append(Citation(document.path, int(line), context.project.name_of(document.path)))
        else:
            invented.append(f"{name}:{line}")
    named = names_in(" ".join(re.findall(r"`([^`\n]+)`", text))) | set(re.findall(r"(\w+)\(", text))
    real += [place for name, place in agent_context.shown_definitions if name in named or not name]
    return tuple(dict.fromkeys(real))[:_MOST_CITATIONS], list(dict.fromkeys(invented))
