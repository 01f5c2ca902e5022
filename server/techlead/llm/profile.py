"""What a model can do. All limits and methods that depend on the model are chosen here."""

from dataclasses import dataclass, replace

from techlead.core.user_settings import ProfileSettings
from techlead.llm.catalog import Listing
from techlead.llm.embedded.catalog import CATALOG

_BRIEF_CONTEXT = 1200
_FULL_CONTEXT = 15_000
_LEAST_REPLY, _MOST_REPLY = 2000, 16_000
_LEAST_GROWTH = 900
_LEAST_RESULT, _MOST_RESULT = 2700, 40_000
_SMALL_BILLIONS = 4.5


@dataclass(frozen=True)
class ModelProfile:
    """The defaults are those of a capable model."""

    name: str
    window: int
    """How many tokens the prompt and the reply may hold together."""
    output_limit: int | None = None
    """The most tokens that the model writes in one reply, if that is known."""
    largest_useful_window: int = 100_000
    """How much of the window the agent fills."""
    edit_growth: int = _LEAST_GROWTH
    """Tokens that an edit may take beyond half as many again as the selection has."""
    reply_tokens: int = _LEAST_REPLY
    """The most in one answer of the agent's, or one file that it writes."""
    advice_tokens: int = 2000
    """The most in an answer to a question about code."""

    continues: bool = False
    """It goes on from an answer that has been begun for it, and from a plain text."""
    line_end: str = ""
    """What to put after the last whole line of a text that it is to go on from.

    Tokenizers join a line break to the indentation after it, or to the punctuation before it.
    A text that stops inside such a token makes the model lose the margin, or skip the body.
    """
    is_slow: bool = False
    """Each token costs a wait, so it neither reads nor writes what it can be spared."""
    imitates: bool = False
    """It copies a failed answer that it is shown, and uses any import that it sees."""
    rambles: bool = False
    """It runs on to the length limit unless it is stopped, or held by a schema."""
    parallel_calls: int = 4

    edits_with_tools: bool = True
    """It can write code as a tool's argument, and knows when a question calls for no edit."""
    calls_tools: bool = True
    """It is offered the endpoint's own tool calling, before the typed plan."""
    most_plans: int = 8
    most_steps: int = 5
    """In one plan."""
    knows_when_done: bool = True
    """Its word that an objective is met counts while tasks are still open."""

    verdicts_block: bool = True
    """It judges well enough for its verdicts to refuse a change."""
    team_rules_block: bool = True
    """That goes for a team's own rules too, and not only for the built-in ones."""
    judges_rule_by_rule: bool = False

    @property
    def useful_window(self) -> int:
        return min(self.window, self.largest_useful_window)

    @property
    def result_characters(self) -> int:
        """The most in the result of one tool call."""
        return min(max(self.useful_window * 3 // 5, _LEAST_RESULT), _MOST_RESULT)

    @property
    def context_tokens(self) -> int:
        """How much of the project a first prompt shows, besides the code to change."""
        return _BRIEF_CONTEXT if self.is_slow else min(self.useful_window // 2, _FULL_CONTEXT)


def resolve_profile(listing: Listing, chosen: ProfileSettings) -> ModelProfile:
    """A model's profile: from its size, then from the catalog, then from the user's settings."""
    profile = ModelProfile(listing.model, listing.window, listing.output_limit)
    is_small = listing.billions is not None and listing.billions <= _SMALL_BILLIONS
    if chosen.size == "small" or (chosen.size is None and is_small):
        profile = _as_small(profile)
    else:
        profile = _scaled_to_window(profile)
    may_be_small = is_small or (listing.billions is None and listing.is_self_hosted)
    if may_be_small and chosen.size is None:
        profile = replace(profile, verdicts_block=False)
    # What was measured of it holds wherever it is served. Ollama puts a colon before the size.
    if known := CATALOG.get(listing.model.replace(":", "-")):
        thinks = known.thinks_as_published and not listing.is_embedded
        profile = replace(
            profile,
            verdicts_block=known.verdicts_block,
            team_rules_block=known.team_rules_block,
            # llama.cpp refuses a begun answer for a model that thinks.
            continues=listing.is_llama_cpp and not thinks,
            line_end="\n" if known.joins_line_breaks else "",
        )
    if chosen.reply_tokens:
        tokens = chosen.reply_tokens
        profile = replace(profile, reply_tokens=tokens, advice_tokens=tokens)
    if chosen.judge:
        blocks = chosen.judge == "block"
        profile = replace(profile, verdicts_block=blocks, team_rules_block=blocks)
    return profile


def _scaled_to_window(profile: ModelProfile) -> ModelProfile:
    # Providers hold the whole limit against the account's credit and rate, so it has a ceiling.
    share = min(profile.window // 8, _MOST_REPLY)
    reply = min(max(share, _LEAST_REPLY), profile.output_limit or _MOST_REPLY)
    return replace(profile, reply_tokens=reply, edit_growth=max(share * 3 // 4, _LEAST_GROWTH))


def _as_small(profile: ModelProfile) -> ModelProfile:
    return replace(
        profile,
        # It can hold more, but a processor reads that for minutes, and it gets no wiser.
        largest_useful_window=4096,
        # One that needs more is nearly always going round in circles.
        edit_growth=400,
        advice_tokens=400,
        is_slow=True,
        imitates=True,
        rambles=True,
        # Its calls share one processor, where a long queue would pass for silence.
        parallel_calls=2,
        edits_with_tools=False,
        calls_tools=False,
        most_plans=1,
        most_steps=2,
        knows_when_done=False,
        judges_rule_by_rule=True,
    )
