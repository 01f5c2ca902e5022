"""Splitting an instruction into clauses, each a verb with the words that it governs."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

from techlead.guard.allowance import negation
from techlead.guard.allowance.vocabulary import (
    CHANGES_CODE,
    ENDS_AN_OBJECT,
    FILLER,
    LEAD_INS,
    VERBS,
    Effect,
)

_NOT = r"(?:do not|don't|dont|no longer|never|should not|shouldn't|must not|mustn't)"
_ANYTHING = r"([^,;]+?)"
_PARAPHRASES = [
    (re.compile(pattern, re.IGNORECASE), plain)
    for pattern, plain in (
        (r"\bnot\b", "not"),  # `NOT` is kept for the negations that are found below.
        (r"\bfor (?:example|instance)\b|\bas an example\b", ","),
        (rf"\b{_NOT} forget(?: to| about)?\b|\b(?:make|be) sure (?:to|you)\b", ","),
        (r"\b(?:get(?:ting)? rid of|(?:take|rip|leave|comment) out|do away with)\b", "remove"),
        (r"\b(?:turn|switch) off\b", "disable"),
        (r"\b(?:turn|switch) ((?:\S+ ){1,3}?)off\b", r"disable \1"),
        (r"\b(?:take|rip|leave|comment) ((?:\S+ ){1,4}?)out\b(?! of (?!here))", r"remove \1"),
        (r"\bno more\b(?! than)|\bno need (?:for|to)\b|\bmove away from\b", ", remove"),
        (rf"\b{_NOT} (?:need|want|use|support|rely on)\b(?! (?:you )?to\b)", ", remove"),
        (r"\bno longer (?:takes?|accepts?|uses|needs|supports|has an?)\b(?! to\b)", ", remove"),
        (rf"\b{_NOT} (?:need|want) (?:you )?to\b", ", NOT"),
        (r"\bnothing (?:\w+ ){1,3}(?:removed|deleted|dropped|lost)\b", ", keep everything"),
        (r"\b(remove|delete|drop|change) nothing\b", r", NOT \1 anything"),
        (
            rf"{_ANYTHING} (?:(?:should|must) not be (?:removed|deleted|dropped)"
            r"|(?:must|should|has to) (?:stay|remain))\b",
            r", keep \1,",
        ),
        (
            rf"{_ANYTHING} (?:(?:can|should|must|has to|needs to) "
            r"(?:go(?: away)?\s*(?=$|,|now)|be (?:removed|deleted|dropped))"
            r"|(?:(?:is|are) (?:no longer|not|never)|isn't|aren't) (?:needed|used|necessary)"
            r"|(?:is|are) (?:now )?(?:unused|obsolete|redundant|unnecessary|dead|gone))",
            r", remove \1,",
        ),
        (
            rf"{_ANYTHING} (?:(?:is|are|was|were|has been) (?:deprecated|removed)"
            r"|(?:doesn't|does not|no longer) exists?)\b",
            r", replace \1,",
        ),
        (rf"{_ANYTHING} (?:has been|was|is|should be) renamed\b", r", rename \1"),
        (r"\b(?:instead of|rather than|in place of|switch from)\b", ", replace"),
        (r"\b(?:other than|apart from|but not|except for)\b|(?<!try )\bexcept(?= the\b)", ", keep"),
        (r"\b(all|every|everything)\b([^,;]*?) (?:except|but)\b", r"\1\2, keep"),
        (r"\bcall (it|this|them)\b(?= \S+$)|\bchange the name of\b", r"rename \1"),
        (r"\b(?:error|exception) handl(?:ing|ers?)\b", "except"),
        (r"\b(?:base|parent) class", "base"),
        (r"\b(?:do|does|doing) nothing\b(?! else)", "no-op"),
        (r"\b(?:(?:should|must)(?: not|n't| never| no longer))\b", ", SHOULD_NOT"),
        # After any other subject, as in `requests don't time out`, it describes a fault.
        (rf"(?:^|,|\(|\b(?:and|but|please|also|so|then|just|we|you))\s*{_NOT}\b", ", NOT"),
        (r"\bas well\b(?! as)", "too"),
        (r"\bwithout\b", "without"),
    )
]
# Word order varies too much between languages to find an object, so all the sentence is one.
_IN_OTHER_LANGUAGES = {
    "remove": r"\b(?:elimin[ae]s?|borr[ae]s?|quita|quites|supprime|enlève|retire|entferne"
    r"|lösche|remova|apague|rimuovi|verwijder|удали|убери|убрать)(?:r|re|z|n|ть|те)?\b"
    r"|删除|删掉|移除|去掉|削除|삭제",
    "rename": r"\b(?:renombra|renomme|umbenenne|benenne|renomeie|rinomina|hernoem|переименуй)"
    r"(?:r|z|n|те)?\b|重命名|リネーム",
}
_NOT_IN_OTHER_LANGUAGES = re.compile(
    r"\b(?:no|sin|ne|sans|nichts?|ohne|kein\w*|não|sem|non|senza|niet|не|без)\b|不|别|ない|ず|말|않",
    re.IGNORECASE,
)
_LATIN_FOR_EXAMPLE = re.compile(r"\be\.g\.", re.IGNORECASE)
_PASTED = re.compile(r"```.*?```", re.DOTALL)
_END_OF_SENTENCE = re.compile(r"[.!:;](?:\s+|$)|(?<=\?)\s+|\n| -+ |[\u3002\u2014]")
_QUESTION = re.compile(
    r"\s*(?!how (?:do|can|could|would) (?:i|we|you)\b)"  # That asks for it to be done.
    r"(?:(?:what|how|why|where|who)(?:'s| is| are| do| does| did)\b[^,]*$"
    r"|(?:what|how|why|where|when|which|who|is|are|does|do (?:we|i)|did)\b(?! about| not).*\?\s*$)",
    re.IGNORECASE,
)
_WORD = r"@?(?:[^\W\u2e80-\uffff]|[-'.](?=\w))+"
_TOKEN = re.compile(rf'`[^`]+`|(?<!\w)"[^"]+"|[,\u3001\uff0c]|{_WORD}')
_LONGEST_SENTENCE = 600
_JOINS = (",", "and", "then", "but", "or", "so")
_ADDS = ("add", "introduce", "create")
_DESCRIBES = ("that", "which", "to", "for", "when", "if")


@dataclass
class Clause:
    verb: str = ""
    effect: Effect | None = None
    """None if it has no known verb."""
    words: list[str] = field(default_factory=list)
    """What follows the verb. A quotation is one word."""
    antecedent: list[str] = field(default_factory=list)
    """The words of the clause before, for which `it` may stand."""
    lead_ins: frozenset[str] = frozenset()
    """The words before its verb, such as `only`."""
    is_implied: bool = False
    """It says how things should be, and does not ask outright for code to go."""

    @property
    def plain_words(self) -> list[str]:
        return [word.lower() for word in self.words]

    def says(self, words: Iterable[str]) -> bool:
        return not {word.strip("`@") for word in (self.verb, *self.plain_words)}.isdisjoint(words)

    @property
    def objects(self) -> list[list[str]]:
        """Each thing that the verb acts on: two, in `remove a and b from c`."""
        words = list(takewhile(lambda word: word.lower() not in ENDS_AN_OBJECT, self.words))
        if words and words[0].lower() in ("it", "them") and self.antecedent:
            words = self.antecedent
        objects: list[list[str]] = [[]]
        for word in words:
            if word.lower() in (",", "and", "or"):
                objects.append([])
            else:
                objects[-1].append(word)
        return [words for words in objects if words] or [[]]


def clauses_of(instruction: str) -> list[Clause]:
    """Pasted code is no part of any clause, since its words ask for nothing."""
    text = _LATIN_FOR_EXAMPLE.sub(",", _PASTED.sub("\n", instruction)).replace("\u2019", "'")
    clauses: list[Clause] = []
    for sentence in _END_OF_SENTENCE.split(text):
        if _QUESTION.match(sentence):
            clauses.append(Clause("", "ask", _TOKEN.findall(sentence)))
            continue
        for clause in _in_other_language(sentence) or _settled_clauses(_tokens(sentence)):
            if clause.verb or not FILLER.issuperset(word.lower() for word in clause.words):
                is_statement = clauses and clauses[-1].effect in (None, "remove", "ask")
                clause.antecedent = clauses[-1].words if is_statement else []
                clauses.append(clause)
    return clauses


def _tokens(sentence: str) -> list[str]:
    if len(sentence) <= _LONGEST_SENTENCE:
        for pattern, plain in _PARAPHRASES:
            sentence = pattern.sub(plain, sentence)
    return _TOKEN.findall(sentence)


def _in_other_language(sentence: str) -> list[Clause]:
    for verb, pattern in _IN_OTHER_LANGUAGES.items():
        rest, count = re.subn(pattern, " ", sentence, flags=re.IGNORECASE)
        if count:
            is_negated = _NOT_IN_OTHER_LANGUAGES.search(rest)
            words = [word for word in _TOKEN.findall(rest) if word not in ENDS_AN_OBJECT]
            return [Clause(verb, "keep" if is_negated else VERBS[verb], words)]
    return []


def _clauses_in(tokens: list[str]) -> Iterator[Clause]:
    clause, negator, expects_verb = Clause(), "", True
    for index, token in enumerate(tokens):
        word, before = token.lower(), tokens[index - 1].lower() if index else ""
        if token in ("NOT", "SHOULD_NOT") or _opens_a_clause(clause, tokens[index : index + 2]):
            negator, expects_verb = word, True
            continue
        if negator and word in LEAD_INS:
            continue
        verb = _base_form(word) if negator or before == "by" else word
        if negator:
            yield clause
            clause, negator = _negated(verb, token, negator, clause), ""
        elif verb in VERBS and (expects_verb or before == "by") and not _is_described(clause):
            yield clause
            # `do not remove or rename` negates both.
            is_negated = before == "or" and clause.effect == "keep"
            clause = Clause(verb, "keep" if is_negated else VERBS[verb])
            earlier = (word.lower() for word in reversed(tokens[:index]))
            clause.lead_ins = frozenset(takewhile(LEAD_INS.__contains__, earlier))
        elif clause.verb or word not in (*LEAD_INS, ","):
            clause.words.append(token)
        elif not clause.words or word in ("should", "must"):
            clause.lead_ins |= {word}
        is_purpose = word == "to" and clause.effect not in ("rename", "replace")
        is_lead_in = expects_verb and word in LEAD_INS and (bool(clause.words) or not clause.verb)
        expects_verb = word in _JOINS or is_purpose or is_lead_in or word in ("should", "please")
    yield clause


def _opens_a_clause(clause: Clause, tokens: list[str]) -> bool:
    """Whether the tokens are `without` and a word, and say what the change is to do without."""
    if len(tokens) < 2 or tokens[0] != "without":
        return False
    after = tokens[1].lower()
    is_protecting = after.endswith("ing") and _protects(_base_form(after))
    return is_protecting or negation.says_how(clause.verb, clause.plain_words, after)


def _settled_clauses(tokens: list[str]) -> Iterator[Clause]:
    """In `if it is zero, don't commit`, the condition holds for the clauses after it."""
    condition: list[str] = []
    is_opening = False
    for index, clause in enumerate(_clauses_in(tokens)):
        own = negation.condition_in(clause.plain_words, opens_the_sentence=not index)
        if clause.verb == "not" or (is_opening and clause.effect == "remove"):
            clause.words += condition
        if own and not condition:
            condition, is_opening = own, not index
        yield _settled(clause)


def _settled(clause: Clause) -> Clause:
    """The clause, with the effect that its verb has before all of its words."""
    words = clause.plain_words
    if clause.effect == "remove" and clause.verb == "not":
        clause.effect = "restrict" if negation.is_bounded(words) else "remove"
        # `don't log on failure` may be meant of that case only.
        clause.is_implied |= not ENDS_AN_OBJECT.isdisjoint(words)
    elif clause.effect == "remove" and clause.verb != "without":
        if negation.is_of_run_time(clause.verb, words):
            clause.effect = "adjust" if clause.verb == "strip" else "restrict"
    elif clause.verb == "change" and any(
        word == "so" or (word == "to" and after in VERBS) for word, after in pairwise([*words, ""])
    ):
        clause.effect = "adjust"  # In `change it to allow more`, it stays.
    return clause


def _is_described(clause: Clause) -> bool:
    """Whether the next verb says what new code will do, as in `add a method to remove items`."""
    words = [word.lower() for word in clause.words]
    if clause.effect != "add" and clause.verb not in ("allow", "let", "support", "implement"):
        return False
    return bool(words) and words[-1] in (*_DESCRIBES, "should", "or")


def _protects(verb: str) -> bool:
    """Whether the verb, when negated, asks for code to stay as it is."""
    changes = VERBS.get(verb) in ("remove", "replace", "rename", "merge") or verb in CHANGES_CODE
    return changes or verb in _ADDS


def _negated(verb: str, token: str, negator: str, before: Clause) -> Clause:
    if _protects(verb):
        return Clause(verb, "keep", ["nothing"] if verb in _ADDS else [])
    if negator == "without":
        return Clause(negator, "remove", [] if verb == "use" else [token], is_implied=True)
    subject = before.plain_words if negator == "should_not" and not before.verb else []
    effect: Effect = "restrict" if negation.is_a_class_of_things(subject) else "remove"
    return Clause("not", effect, [token], is_implied=not FILLER.issuperset(subject))


def _base_form(word: str) -> str:
    """`remove`, for `removing`."""
    root = word.removesuffix("ing")
    return next((form for form in (word, root, f"{root}e", root[:-1]) if form in VERBS), word)
