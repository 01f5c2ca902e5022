"""What the statements of one body gained, which may be what one of them lost."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from techlead.syntax.losses.flow import Flow
from techlead.syntax.losses.steps import Step
from techlead.syntax.losses.tokens import calls_in, terms_of


@dataclass(frozen=True)
class Gains:
    flow: Flow

    @cached_property
    def terms(self) -> frozenset[str]:
        """With those of the definitions now referred to. Strings are compared by their words."""
        alignment = self.flow.alignment
        terms = {term for step in alignment.added for term in step.terms}
        for old, new in alignment.edited.items():
            terms.update(Counter(terms_of(new.tokens)) - Counter(terms_of(old.tokens)))
        for _ in range(2):
            bodies = (self.flow.around.bodies.get(name, ()) for name in terms)
            terms |= set(terms_of([token for body in bodies for token in body]))
        return frozenset(terms)

    @cached_property
    def renamed(self) -> frozenset[str]:
        """The variables that only one of the two versions has."""
        flow = self.flow
        fresh = {name for step in flow.alignment.new for name in step.binds} - flow.variables
        return (flow.variables - flow.new_terms) | fresh

    @cached_property
    def slices(self) -> bool:
        return any(":" in gain and "[" in gain for gain in self.flow.alignment.gains.values())

    @cached_property
    def _setters(self) -> dict[str, set[Step]]:
        setters: dict[str, set[Step]] = {}
        for step, gain in self.flow.alignment.gains.items():
            if not gain.keys().isdisjoint([*calls_in(step.tokens), ":"]):
                for name in step.binds:
                    setters.setdefault(name, set()).add(step)
        return setters

    def works_out(self, variable: str, but: Step) -> bool:
        """Whether another statement now sets it with a new call or slice."""
        return any(step is not but for step in self._setters.get(variable, ()))
