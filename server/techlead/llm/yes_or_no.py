"""Reading a yes or a no, and how sure the model was of it."""

import re

from techlead.llm.messages import UnreadableReplyError
from techlead.llm.streaming import StreamedReply

_WORD = re.compile(r"[\s*_`\"']*(yes|no)\s*(?:$|[.,:;!*_`\"'\n-])", re.IGNORECASE)
_LEAST_WEIGHT = 0.5
"""With less than this on the two words together, the model was about to say something else."""


def chance_of_yes(answer: StreamedReply) -> float:
    """The probability of yes, from the first token's logprobs, or else 1 or 0 by the word."""
    yes, no = (
        sum(chance for token, chance in answer.first_tokens if token.strip().lower() == word)
        for word in ("yes", "no")
    )
    if yes + no >= _LEAST_WEIGHT and not answer.has_thought:
        return yes / (yes + no)
    if word := _WORD.match(answer.text):
        return float(word[1].lower() == "yes")
    raise UnreadableReplyError("it is neither yes nor no")
