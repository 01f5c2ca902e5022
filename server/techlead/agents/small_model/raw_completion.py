"""Ideas for a stub from a small model that simply writes on from the file, with no chat.

Sampled so, its ideas are shorter and more often right than its answers to a request.
"""

from dataclasses import dataclass, replace

from techlead.agents.small_model.prefill import Prefill
from techlead.llm.gateway import Gateway
from techlead.llm.messages import Message, Reply
from techlead.llm.tokens import count_tokens
from techlead.syntax.outline import Statement, walk
from techlead.syntax.target import Target

_TOKENS_ABOVE = 500
"""A processor takes seconds to read that many."""


@dataclass(frozen=True)
class RawCompletion:
    text: Message
    """It ends with the stub's docstring."""
    prefill: Prefill

    async def complete(self, gateway: Gateway, temperature: float | None) -> Reply:
        prefill = self.prefill

        def enough(more: str) -> bool:
            return bool(prefill.whole(prefill.start + more)) or prefill.is_lost(more)

        reply = await gateway.complete_text(
            "ideator",
            self.text,
            max_tokens=prefill.most_tokens,
            temperature=temperature,
            enough=enough,
        )
        return prefill.finished(replace(reply, text=prefill.start + reply.text))


def find_raw_completion(
    target: Target, prefill: Prefill | None, window: int
) -> RawCompletion | None:
    """Only where the docstring is all that there is to say, since nothing else can be said."""
    if not (prefill and prefill.continues) or target.scopes:
        return None
    stub = prefill.old.statements[0]
    if not (stub.is_stub and stub.docstring):
        return None
    room = window - count_tokens(target.code) - prefill.most_tokens
    text = f"{_code_above(target, min(_TOKENS_ABOVE, room // 2))}\n\n{prefill.kept}".lstrip()
    # Left to itself it would write the rest of the file.
    return RawCompletion(
        Message("user", text, (target.document.path,)), replace(prefill, may_follow=())
    )


def _code_above(target: Target, tokens: int) -> str:
    """The imports and the nearest definitions that fit, but no stub, which it would imitate."""
    file, start = target.file, target.span.start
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
