"""All that the agent knows in one run, and the messages that hold it."""

import asyncio
import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from techlead.agents.recall import fit_turns
from techlead.core.answer import Answer, Citation, Step
from techlead.core.errors import InputError
from techlead.core.proposal import Turn
from techlead.llm.gateway import Gateway
from techlead.llm.messages import Message
from techlead.llm.profile import ModelProfile
from techlead.llm.tokens import clipped, count_tokens
from techlead.prompts import render
from techlead.syntax.fences import fence
from techlead.syntax.target import Target
from techlead.tools.context import ToolContext
from techlead.tools.library import nearest_docs


@dataclass
class AgentContext:
    """What the agent has been told and has found so far.

    Its messages only grow at their end, so that a server can keep the start cached.
    """

    system: str
    history: list[Answer]
    matches: str
    """What was retrieved for the question."""
    asked: str
    window: int
    longest_answer: int
    shown_definitions: list[tuple[str, Citation]]
    """The definitions that it has been shown, by name."""
    excerpts: list[tuple[str, str]] = field(default_factory=list)
    """Each match's place, and the start of its text."""
    steps: list[Step] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Notes for the user, shown with the answer."""

    @property
    def answer_tokens(self) -> int:
        return min(self.window // 5, self.longest_answer)

    @property
    def findings(self) -> str:
        """The results of the steps so far. The older are cut first."""
        room, rows = self.window // 5, []
        done = [step for step in self.steps if step.tool and step.status in ("done", "failed")]
        for step in reversed(done):
            rows.append(
                f"{step.tool}({step.arguments}) gave:\n{clipped(step.result, max(room, 30))}"
            )
            room -= count_tokens(rows[-1])
            if room < -self.window // 20:
                break
        return "\n\n".join(reversed(rows))

    def messages(self, task: str, turns: Sequence[Turn] = ()) -> list[Message]:
        """The messages for `task`, fitted to the window.

        Old turns are dropped first, then the matches, then the findings.
        """
        task = "\n".join((task, *(turn.response for turn in turns if turn.answer is None)))
        later = [
            message
            for turn in turns
            if turn.answer is not None
            for message in (
                Message("assistant", clipped(turn.answer or "", self.answer_tokens)),
                Message("user", clipped(turn.response, self.window // 10)),
            )
        ]
        fixed = (self.system, self.asked, task, *(message.content for message in later))
        room = self.window - self.answer_tokens - sum(count_tokens(text) + 12 for text in fixed)
        findings = clipped(self.findings, max(room, 0))
        matches = clipped(self.matches, max(room - count_tokens(findings), 0))
        room -= count_tokens(findings + matches)
        earlier: list[Message] = []
        for turn in reversed(self.history):
            if (room := room - count_tokens(turn.question + turn.text) - 16) < 0:
                break
            earlier[:0] = [Message("user", turn.question), Message("assistant", turn.text)]
        sources = tuple(dict.fromkeys(citation.path for _, citation in self.shown_definitions))
        content = "\n\n".join(filter(None, (matches, self.asked, findings, task)))
        return [Message("system", self.system), *earlier, Message("user", content, sources), *later]


async def open_agent_context(
    question: str,
    about: Target | None,
    turns: Sequence[Answer],
    context: ToolContext,
    profile: ModelProfile,
    preface: str = "",
) -> AgentContext:
    """Retrieve what bears on `question`, and build the agent's context.

    `preface` comes before the question, and does not affect what is retrieved.
    """
    project, gateway, window = context.project, context.gateway, profile.useful_window
    asked, shown_definitions = [f"{preface}\n\nRequest: {question}".lstrip()], []
    if about is not None:
        gateway.learn_secrets(about.document.text)
        place = _citation(context, about.document.path, about.span.start)
        asked.insert(0, f"The selected code, at {place.name}:{place.line}:\n{fence(about.code)}")
        shown_definitions += [(name, place) for name in about.names or [""]]
    size = count_tokens("\n".join(asked))
    if size > window // 3:
        window = min(profile.window, size * 3)
    if size > window // 3:
        raise InputError(
            f"The question and its code take more than a third of the {profile.window} tokens of "
            f"{profile.name}: select less, or raise `context_window` if the model can hold more."
        )
    query = " ".join((question, *(about.names if about else ())))
    found, docs = await asyncio.gather(
        context.services.retriever.search(
            project, query, context.snapshot.buffers, gateway, context.host
        ),
        nearest_docs(context, query),
    )
    history = fit_turns(turns, query, window // 4)
    room, matches = window // 5, []
    for passage in found.passages:
        is_selected = (
            about and passage.path == about.document.path and about.span.covers(passage.span)
        )
        if is_selected or room < 60:
            continue
        _learn_secrets(context, gateway, passage.path)
        place = _citation(context, passage.path, passage.span.start)
        text = clipped(passage.text, min(room, window // 12)).rstrip()
        shown = fence(f"{text}\n") if passage.path.suffix == ".py" else text
        matches.append(f"{place.name}:{place.line}\n{shown}")
        shown_definitions.append((passage.name.rpartition(".")[2], place))
        room -= count_tokens(matches[-1])
    matches += [clipped(doc, window // 30) for doc in docs]
    excerpts = [(match.partition("\n")[0][:80], match[:400]) for match in matches]
    shown = render("agent_matches", matches="\n\n".join(matches)) if matches else ""
    folder = about.document.path if about else project.root / "any.py"
    rules = [f"- {rule.wording}" for rule in project.rules_for(folder) if not rule.is_as_built_in]
    system = "\n".join(
        [render("agent"), *([render("writer_rules", rules="\n".join(rules))] if rules else [])]
    )
    notes = [found.note] if found.note else []
    return AgentContext(
        system,
        history,
        shown,
        "\n\n".join(asked),
        window,
        profile.reply_tokens,
        shown_definitions,
        excerpts,
        notes=notes,
    )


def _citation(context: ToolContext, path: Path, line: int) -> Citation:
    return Citation(path, line + 1, context.project.name_of(path))


def _learn_secrets(context: ToolContext, gateway: Gateway, path: Path) -> None:
    with contextlib.suppress(InputError):
        gateway.learn_secrets(context.snapshot.read(path).text)
