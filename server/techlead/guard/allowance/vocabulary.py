"""The words by which requests are read."""

import re
from collections.abc import Iterable
from typing import Literal

from techlead.core.intent import CodeKind
from techlead.syntax.losses.words import stem

Effect = Literal[
    "add",
    "adjust",
    "fix",
    "rewrite",
    "remove",
    "replace",
    "rename",
    "merge",
    "keep",
    "restrict",
    "ask",
]
"""To restrict is to forbid something in some cases, which takes a guard and not a removal."""


def stems(words: Iterable[str]) -> frozenset[str]:
    """The stems of the words that say something."""
    names = (name for word in words for name in re.findall(r"\w+", word.removesuffix("'s")))
    return frozenset(stem(name) for name in names if name.lower() not in FILLER)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_VERBS: dict[Effect, str] = {
    "add": """add append prepend insert include create write define introduce document annotate
        comment log print record count store register expose export extend cover test wrap
        decorate initialize initialise validate mark deprecate""",
    "adjust": """make use set return raise pass call multiply divide subtract round sort format
        support allow accept permit let take give handle check cache update increase decrease lower
        read send apply ignore skip xfail stub touch modify alter break affect edit""",
    "fix": "fix repair correct mend debug resolve solve prevent avoid ensure",
    "rewrite": """rewrite refactor simplify clean cleanup tidy modernize modernise optimize optimise
        speed implement reimplement redo rework redesign restructure reorganize port migrate
        vectorize flatten shorten improve streamline revert delegate adapt upgrade""",
    "remove": """remove delete drop strip eliminate erase discard omit ditch kill lose purge prune
        scrap cut stop disable""",
    "replace": "replace swap substitute switch convert turn change",
    "rename": "rename",
    "merge": """merge combine inline split extract move fold unify consolidate deduplicate dedupe
        parametrize parameterize""",
    "keep": "keep preserve retain leave",
}
VERBS: dict[str, Effect] = {
    verb: effect for effect, verbs in _VERBS.items() for verb in verbs.split()
}
CHANGES_CODE = _words("touch modify alter break affect edit rewrite skip stub")
"""With `do not`, these protect their object. Others, as in `do not log`, ask for it to go."""

LEAD_INS = _words(
    """please also and then but or so just now first finally only simply kindly can could would
    will should must you we i let's lets need want like to do try maybe always completely"""
)
"""What may stand before a clause's verb."""
ENDS_AN_OBJECT = _words(
    """from in into inside within to with by on at as since because so when whenever if unless
    while after before now where using via is are without"""
)
FILLER = (
    _words(
        """a an the this that these those it its them they their all any every each both some of for
    and or not no here there too also please just only else anything everything nothing one ones
    code thing things stuff part parts whole entire old existing current other out up off away
    altogether entirely completely anymore more longer we i you our my me be been is are was has
    have had which what named called should would can will do does don't doesn't isn't it's we're
    first second third last two three"""
    )
    | ENDS_AN_OBJECT
)
UNUSED = _words("unused dead unreachable uncalled")

_DEFINITION: tuple[CodeKind, ...] = ("definition",)
_STATEMENT: tuple[CodeKind, ...] = ("statement", "guard", "handler", "assertion")
_KINDS: dict[str, tuple[CodeKind, ...]] = {
    "function method class helper def definition test fixture endpoint route": _DEFINITION,
    "property": ("definition", "field", "decorator"),
    "field attribute member constant column setting": ("field", "entry", "statement"),
    "variable": ("field", "statement"),
    "import": ("import",),
    "parameter param argument arg kwarg keyword option flag": (
        "parameter",
        "argument",
        "decorator argument",
        "entry",
    ),
    "default": ("default",),
    "base superclass parent mixin inheritance inherit inheriting": ("base",),
    "decorator": ("decorator",),
    "async await": ("async",),
    "entry key item element": ("entry",),
    "condition conditional branch case": ("condition", "guard"),
    "check guard validation": ("guard", "condition", "assertion"),
    "try except catch catching finally": ("handler",),
    "assert assertion asserting": ("assertion",),
    "line statement call block": _STATEMENT,
}
KINDS = {noun: kinds for nouns, kinds in _KINDS.items() for noun in nouns.split()}

RELATED = {
    "debug": "print breakpoint pdb",
    "debugging": "print breakpoint pdb",
    "output": "print echo",
    "logging": "print",
    "delay": "sleep",
    "wait": "sleep",
    "memoization": "cache",
    "deprecated": "warn",
    "timing": "time perf_counter",
}
"""What code calls the things that people describe in other words."""

OF_A_FAULT = _words(
    """bug bugs crash crashes broken wrong fails failing regression incorrect twice leak leaks
    blows hangs forever isn't doesn't"""
)
OF_ANY_FAULT = OF_A_FAULT | _words(
    """error errors problem problems issue issues mistake failure failures fail test tests example
    examples pass passes work works working function method"""
)
"""These say nothing of what is wrong."""
OF_A_STATEMENT = _words(
    """is are was were has have gets get not no never don't can't cannot won't aren't
    shouldn't still always when raises returns throws gives says"""
)
"""With no known verb, these tell a report of what the code does from a bare noun phrase."""
OF_ALLOWING = _words("allow accept permit let")
OF_A_FEATURE = _words("support handling logic feature functionality mechanism")
"""`the email support` is whatever is there for email."""
OF_A_REWRITE = _words(
    """faster slow quadratic simpler shorter cleaner clearer readable idiomatic pythonic efficient
    duplicated duplication comprehension recursive recursion iterative iteratively recursively"""
)
OF_CHARACTERS = _words(
    """unicode ascii non-ascii nbsp non-breaking no-break zero-width quotes apostrophe apostrophes
    dash dashes accent accents tab tabs emoji emojis curly ellipsis typographic translate"""
)
OF_THE_TEXT = _words(
    """comment comments commented commented-out todo todos docstring docstrings hint hints
    annotation annotations blank whitespace indentation parentheses semicolons typo noqa"""
)
"""Removing these removes no code."""
OF_NAMING = _words("private public snake_case camelcase naming pep8 descriptive meaningful")
OF_A_STUB = _words(
    """stub stubs stubbed abstract abstractmethod no-op noop placeholder placeholders
    notimplemented notimplementederror protocol"""
)
