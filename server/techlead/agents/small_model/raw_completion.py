"""Ideas for a stub from a small model that continues the file's text, with no chat.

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
"""The most tokens of code to show above the stub. A CPU takes seconds to read that many."""


@dataclass(frozen=True)
class RawCompletion:
    text: Message
    """The text to continue, which ends with the stub's docstring."""
    prefill: Prefill

    async def complete(self, gateway: Gateway, temperature: float | None) -> Reply:
        prefill = self.prefill

        def enough(more: str) -> bool:
            return bool(prefill.whole(prefill.start + more)) or prefill.is_looping(more)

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
    """The raw completion for a stub, if one applies.

    The stub needs a docstring, since there is no other way to tell the model what to write.
    """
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
    above = [statement for statement in file.statements if statement.span.stop <= start]
    imports = [statement for statement in above if statement.is_import]
    definitions = [
        statement
        for statement in above
        if statement.bound_name and not any(inner.is_stub for inner in walk([statement]))
    ]
    chosen: dict[Statement, str] = {}
    for statement in (*imports, *reversed(definitions)):
        text = ("\n\n" if statement.name else "") + file.text(statement.span)
        if (cost := count_tokens(text)) <= tokens:
            chosen[statement], tokens = text, tokens - cost
    return "".join(chosen[statement] for statement in above if statement in chosen)
