"""The form of the judge's reply: `{"RULE": "pass" | {"quote": ..., "reason": ...}, ...}`."""

import textwrap
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal

from pydantic import BaseModel, Field, create_model

from techlead.core.rules import Rule
from techlead.llm.gateway import Gateway
from techlead.llm.messages import Message
from techlead.llm.profile import ModelProfile
from techlead.llm.tokens import count_tokens

_REPLY_TOKENS_A_RULE = 100
_MORE_FOR_MANY = 600
# For the chat template, the schema where it goes into the prompt, and a second question.
_SPARE_TOKENS = 400


class Objection(BaseModel):
    quote: str
    reason: str

    @property
    def short_reason(self) -> str:
        return textwrap.shorten(self.reason, 300, placeholder=" ...")


def fits(
    messages: Sequence[Message], rules: Sequence[Rule], profile: ModelProfile, *, many: bool = False
) -> bool:
    room = profile.window - _reply_tokens(rules, many) - _SPARE_TOKENS
    return sum(count_tokens(message.content) for message in messages) <= room


async def ask_verdicts(
    gateway: Gateway, messages: Sequence[Message], rules: Sequence[Rule]
) -> dict[Rule, Objection]:
    """The rules that are broken, or UnreadableReplyError."""
    verdicts = await _ask(gateway, messages, rules, many=False)
    return {rule: verdict for rule, verdict in verdicts.items() if isinstance(verdict, Objection)}


async def ask_for_all_violations(
    gateway: Gateway, messages: Sequence[Message], rules: Sequence[Rule]
) -> dict[Rule, list[Objection]]:
    """Like `ask_verdicts`, but a rule may be broken in several places."""
    verdicts = await _ask(gateway, messages, rules, many=True)
    return {
        rule: verdict if isinstance(verdict, list) else [verdict]
        for rule, verdict in verdicts.items()
        if verdict != "pass"
    }


async def _ask(
    gateway: Gateway, messages: Sequence[Message], rules: Sequence[Rule], *, many: bool
) -> dict[Rule, Any]:
    schema, limit = _schema(tuple(rule.id for rule in rules), many), _reply_tokens(rules, many)
    reply = await gateway.structured("judge", messages, schema, max_tokens=limit)
    return {rule: getattr(reply, f"rule_{number}") for number, rule in enumerate(rules)}


def _reply_tokens(rules: Sequence[Rule], many: bool) -> int:
    return _REPLY_TOKENS_A_RULE * len(rules) + _MORE_FOR_MANY * many


@lru_cache(maxsize=32)
def _schema(rule_ids: tuple[str, ...], many: bool) -> type[BaseModel]:
    """The schema of the reply.

    A key a rule: a server that enforces the schema cannot leave one out, and a pass is short.
    """
    one = Literal["pass"] | Objection
    # Aliases, because a rule's id need not be a name that pydantic allows for a field.
    fields: dict[str, Any] = {
        f"rule_{number}": (one | list[Objection] if many else one, Field(alias=rule_id))
        for number, rule_id in enumerate(rule_ids)
    }
    return create_model("Verdicts", **fields)
