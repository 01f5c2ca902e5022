"""One rule put to a small model as a question with a yes or a no.

Asked for JSON on several rules, a model of under 4 billion parameters objects to nearly anything.
How likely it finds one word is a far better guide. Each prompt ends in the code, so that a server
reads the examples before it only once.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Literal

from techlead.core.rules import Rule
from techlead.guard.checks.judge.excerpt import Excerpt, defused
from techlead.guard.checks.judge.prompt import as_block, turns
from techlead.llm.gateway import Gateway
from techlead.llm.messages import Message, UnreadableReplyError
from techlead.llm.profile import ModelProfile
from techlead.llm.tokens import count_tokens
from techlead.prompts import render

Lines = Mapping[int, str]
"""Lines of a file, by their numbers."""

_SPARE_TOKENS = 300


@dataclass(frozen=True)
class _Form:
    prompt: str
    threshold: float
    """The chance of the objection above which the rule counts as broken."""
    objection: Literal["yes", "no"] = "no"
    reason: str | None = None


_BUILT_IN_FORMS = {
    "python-only": _Form(
        "judge_poll_python-only",
        0.5,
        reason="This is not programming work that does what was asked.",
    ),
    # Taste is ground for a warning only when the model has little doubt.
    "zen": _Form(
        "judge_poll_zen", 0.7, reason="This is hard to follow, or lets an error pass silently."
    ),
}
_TAUGHT_BY_ITS_EXAMPLES = _Form("judge_poll_taught_code", 0.5)
# With only other rules' examples to go by, a model's odds stay near even on sound code too.
_TAUGHT_BY_OTHER_RULES = _Form("judge_poll_rule", 0.7, objection="yes")
FORMS = (*_BUILT_IN_FORMS.values(), _TAUGHT_BY_ITS_EXAMPLES, _TAUGHT_BY_OTHER_RULES)


@dataclass(frozen=True)
class Poll:
    gateway: Gateway
    rule: Rule
    path: Path
    request: str = ""

    @property
    def reason(self) -> str:
        """The reason to show for a violation.

        A small model's own reasons mislead more than they help.
        """
        return self._form.reason or self.rule.text

    def fits(self, lines: Lines, profile: ModelProfile) -> bool:
        size = sum(count_tokens(message.content) for message in self._question(lines))
        return size + _SPARE_TOKENS <= profile.window

    async def breaks(self, lines: Lines) -> bool:
        """Whether the model says that the code breaks the rule.

        Raises UnreadableReplyError if the answer is neither yes nor no.
        """
        yes = await self.gateway.chance_of_yes("judge", self._question(lines))
        return (yes if self._form.objection == "yes" else 1 - yes) > self._form.threshold

    async def locate(self, lines: Lines, suspects: Lines) -> int | None:
        """Which of the `suspects` among `lines` breaks the rule, if the model can say."""
        written = {number: line for number, line in suspects.items() if line.strip()}
        options = list(dict.fromkeys(defused(line.strip()) for line in written.values()))
        if len(options) < 2:
            return next(iter(written), None)
        said = Message("assistant", self._form.objection)
        follow_up = [said, Message("user", render("judge_poll_line"))]
        try:
            quote = await self.gateway.pick("judge", self._question(lines) + follow_up, options)
        except UnreadableReplyError:
            return None
        return Excerpt("", written, frozenset()).locate(quote)

    @property
    def _form(self) -> _Form:
        if self.rule.is_as_built_in:
            return _BUILT_IN_FORMS[self.rule.id]
        return _TAUGHT_BY_ITS_EXAMPLES if self.rule.bad else _TAUGHT_BY_OTHER_RULES

    def _question(self, lines: Lines) -> list[Message]:
        rule, form = self.rule, self._form

        def about(code: Iterable[str]) -> list[Message]:
            values = {"code": as_block(code), "request": self.request, "rule": rule.wording}
            return turns(form.prompt, (self.path,), **values)

        opening = [Message("system", render("judge_poll"))]
        if form is _TAUGHT_BY_ITS_EXAMPLES:
            opening = [Message("system", render("judge_poll_taught", rule=rule.text))]
            # In turn, since a small model tends to repeat a run of equal answers.
            for pair in zip_longest(rule.good, rule.bad):
                for example, answer in zip(pair, ("yes", "no"), strict=True):
                    if example is not None:
                        question = about(example.strip("\n").splitlines())[-1]
                        opening += [question, Message("assistant", answer)]
        return opening + about(lines.values())
