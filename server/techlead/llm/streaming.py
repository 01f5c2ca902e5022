"""One reply as it arrives, put together from whatever the server sends."""

import math
import re
from dataclasses import dataclass
from typing import Any

from techlead.llm.failures import CallError

_OPENS_THOUGHT = re.compile(r"\s*<(think|thinking)>")


@dataclass
class StreamedReply:
    content: str = ""
    reasoning: str = ""
    """Thinking that the server keeps apart from the content."""
    finish: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    reasoning_tokens: int = 0
    first_tokens: tuple[tuple[str, float], ...] = ()
    """What the reply might have begun with, and how likely each was, if the server says."""

    def add(self, event: Any) -> None:
        """Take in one chunk of a stream, or a whole completion."""
        try:
            for choice in (event.get("choices") or [])[:1]:
                part = (
                    choice.get("delta") or choice.get("message") or {"content": choice.get("text")}
                )
                self.content += _text_of(part.get("content") or part.get("refusal"))
                self.reasoning += _text_of(part.get("reasoning_content") or part.get("reasoning"))
                self.finish = choice.get("finish_reason") or self.finish
                self.first_tokens = self.first_tokens or _likely_tokens(choice.get("logprobs"))
            if usage := event.get("usage"):
                self.prompt_tokens = _count(usage.get("prompt_tokens"))
                self.completion_tokens = _count(usage.get("completion_tokens"))
                details = usage.get("completion_tokens_details") or {}
                self.reasoning_tokens = _count(details.get("reasoning_tokens")) or 0
        except (AttributeError, KeyError, TypeError):
            raise CallError("not-json", "data of another shape") from None

    @property
    def text(self) -> str:
        """The content, less any finished thinking that it opens with."""
        if opening := _OPENS_THOUGHT.match(self.content):
            _, closing, rest = self.content.partition(f"</{opening[1]}>")
            if closing:
                return rest.lstrip("\r\n")
        return self.content

    @property
    def is_thinking(self) -> bool:
        return bool(_OPENS_THOUGHT.match(self.text) if self.content else self.reasoning)

    @property
    def has_thought(self) -> bool:
        return bool(self.reasoning or self.reasoning_tokens or _OPENS_THOUGHT.match(self.content))

    @property
    def cut_off(self) -> bool:
        return self.finish in ("length", "max_tokens", "model_length")


def _text_of(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "".join(part.get("text", "") for part in content or ())


def _likely_tokens(logprobs: Any) -> tuple[tuple[str, float], ...]:
    """Read the first token's top logprobs as probabilities. Empty unless in OpenAI's form."""
    try:
        rows = logprobs["content"][0]["top_logprobs"]
        return tuple((str(row["token"]), math.exp(min(row["logprob"], 0))) for row in rows)
    except (LookupError, TypeError):
        return ()


def _count(value: object) -> int | None:
    """Read a token count. None for 0, which is what servers that do not count send."""
    return value if isinstance(value, int) and value > 0 else None
