"""Ideas for a stub from a small model that simply writes on from the file, with no chat.

Sampled so, its ideas are shorter and more often right than its answers to a request.
"""

from dataclasses import dataclass, replace

from techlead.agents.briefing import Briefing
from techlead.agents.job import Job
from techlead.agents.shortcuts import Shortcut
from techlead.llm.gateway import Gateway
from techlead.llm.messages import Message, Reply
from techlead.llm.tokens import count_tokens
from techlead.workspace.outline import Statement, walk

_TOKENS_ABOVE = 500
"""A processor takes seconds to read that many."""


@dataclass(frozen=True)
class LeadIn:
    text: Message
    """It ends with the stub's docstring."""
    shortcut: Shortcut

    async def write_on(self, gateway: Gateway, temperature: float | None) -> Reply:
        shortcut = self.shortcut

        def enough(more: str) -> bool:
            return bool(shortcut.whole(shortcut.start + more)) or shortcut.is_lost(more)

        reply = await gateway.go_on(
            "ideator",
            self.text,
            max_tokens=shortcut.most_tokens,
            temperature=temperature,
            enough=enough,
        )
        return shortcut.finished(replace(reply, text=shortcut.start + reply.text))


def find_lead_in(job: Job, briefing: Briefing) -> LeadIn | None:
    """Only where the docstring is all that there is to say, since nothing else can be said."""
    shortcut, target = briefing.shortcut, job.target
    if not (shortcut and shortcut.continues) or briefing.has_guidance or target.scopes:
        return None
    stub = shortcut.old.statements[0]
    if not (stub.is_stub and stub.docstring):
        return None
    room = briefing.window - count_tokens(target.code) - shortcut.most_tokens
    text = f"{_code_above(job, min(_TOKENS_ABOVE, room // 2))}\n\n{shortcut.kept}".lstrip()
    # Left to itself it would write the rest of the file.
    return LeadIn(Message("user", text, (target.document.path,)), replace(shortcut, may_follow=()))


def _code_above(job: Job, tokens: int) -> str:
    """The imports and the nearest definitions that fit, but no stub, which it would imitate."""
    file, start = job.target.file, job.target.span.start
    above = [each for each in file.statements if each.span.stop <= start]
    imports = [each for each in above if each.is_import]
    definitions = [
        each for each in above if each.bound_name and not any(e.is_stub for e in walk([each]))
    ]
    chosen: dict[Statement, str] = {}
    for each in (*imports, *reversed(definitions)):
        text = ("\n\n" if each.name else "") + file.text(each.span)
        if (cost := count_tokens(text)) <= tokens:
            chosen[each], tokens = text, tokens - cost
    return "".join(chosen[each] for each in above if each in chosen)
