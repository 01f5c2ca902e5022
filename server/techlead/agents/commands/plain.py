"""Parsing the commands that are plain enough to need no model."""

import re
from collections.abc import Iterator

from techlead.core.command import CommandStep, ToolRequest
from techlead.core.tasks import TaskRequest
from techlead.tools import command_steps
from techlead.tools.context import ToolContext
from techlead.tools.name_lookup import find_file, find_place, title_of

_FILLER = re.compile(
    r"^(?:(?:hey |ok(?:ay)? )?tech ?lead\b|(?:please|now|then)\b|(?:can|could) you\b|[\s,.])+"
    r"|(?:\bplease|[\s,.!?])+$",
    re.IGNORECASE,
)
_SEPARATOR = re.compile(r"[,.;]? (?:and then|and|then) |[,.;] ", re.IGNORECASE)
_ALOUD = re.compile(
    r"[,.;]? (?:and |then )*read (?:it|that|them|the \w+) (?:to me|aloud|out(?: loud)?)[.!?]*$",
    re.IGNORECASE,
)
_THIS = re.compile(r"(?:it|this|that|(?:this|that|the) (?:code|function|method|selection))?", re.I)
_THIS_FILE = re.compile(r"(?:this|the(?: current| open)?) (?:file|module)", re.IGNORECASE)
_ADD, _FOR = r"(?:add|write|create)(?: a| an| some| the)?", r"(?: (?:to|for|on) (?P<it>.+))?"
_IT = r"(?: (?P<it>.+))?"
_FORMS = (
    ("browse", r"(?:open|browse|visit|go to) (?P<text>https?://\S+)"),
    ("list tasks", r"(?:list|show)(?: me)?(?: the| my| all)* tasks"),
    ("step", r"(?:run|do) the next task"),
    ("run tasks", r"(?:run|start)(?: the| my| all)* tasks"),
    ("add task", r"(?:add|create)(?: a)?(?: new)? task(?: to| for|[:,.])? (?P<text>.+)"),
    ("test", r"run(?: the| my| all)* (?:unit )?tests?(?: (?:in|for|of) (?P<it>.+))?"),
    ("check", r"check(?: my| the)? changes"),
    ("look up", r"look ?up (?P<text>.+?) in the (?:python )?(?:docs|documentation)"),
    ("open", r"(?:open|show(?: me)?) (?P<it>.+)"),
    ("go to", r"(?:go|jump) to (?:the definition of )?(?P<it>.+)"),
    ("annotate", rf"{_ADD} (?:type[ -]?(?:hints?|annotations?)|types){_FOR}"),
    ("document", rf"{_ADD} doc[ -]?strings?{_FOR}"),
    ("write-tests", rf"{_ADD} (?:unit )?tests?{_FOR}"),
    ("edit", r"(?:edit|change) (?P<it>.+?),? (?:to|so that) (?P<text>.+)"),
    *((verb, verb + _IT) for verb in command_steps.ACTION_NAMES if verb not in ("edit", "check")),
)
"""Each verb with its pattern. The first that matches and names something real is used."""
_MOST_SEPARATORS = 6
_MOST_WORDS_IN_A_NAME = 8


def without_aloud(text: str) -> tuple[str, bool]:
    """The command, and whether it ended in "and read it to me"."""
    rest, count = _ALOUD.subn("", text)
    return rest, bool(count)


async def plain_steps(text: str, context: ToolContext) -> list[CommandStep] | None:
    """The steps of a command, or None unless all of it is plain.

    Doing half of it could be the opposite of what was meant.
    """
    text, focus = _FILLER.sub("", " ".join(text.split())), context.focus
    separators = list(_SEPARATOR.finditer(text))
    for separator in separators if len(separators) <= _MOST_SEPARATORS else ():
        head, rest = text[: separator.start()], text[separator.end() :]
        first = await _single_step(head, context)
        # A task's title may well be "fix it and run the tests".
        is_in_a_title = (
            first
            and isinstance(first.request, TaskRequest)
            and first.request.text
            and "then" not in separator[0].lower()
        )
        if first and not is_in_a_title and (later := await plain_steps(rest, context)):
            return [first, *later]
        context.focus = focus
    only = await _single_step(text, context)
    if only is None and context.was_spoken and ", " in text:
        # Whisper writes a comma for any pause.
        return await plain_steps(text.replace(", ", " "), context)
    return [only] if only else None


async def _single_step(text: str, context: ToolContext) -> CommandStep | None:
    for verb, said, free_text in _matching_forms(_FILLER.sub("", text)):
        is_a_name = len(said.split()) <= _MOST_WORDS_IN_A_NAME
        if is_a_name and (step := await _step(verb, said, free_text, text, context)):
            return step
    return None


def _matching_forms(text: str) -> Iterator[tuple[str, str, str]]:
    """Each verb that fits, with the name and the free text that follow it."""
    for verb, form in _FORMS:
        if match := re.fullmatch(form, text, re.IGNORECASE):
            parts = match.groupdict()
            yield verb, (parts.get("it") or "").strip("`'\"“”"), parts.get("text") or ""


async def _step(
    verb: str, said: str, free_text: str, whole: str, context: ToolContext
) -> CommandStep | None:
    def tool_request(title: str, tool: str, **arguments: str) -> CommandStep:
        return CommandStep(title, ToolRequest(context.project.root, whole, None, tool, arguments))

    match verb:
        case "browse":
            return tool_request(f"Browse: {free_text}", "open_url", url=free_text)
        case "look up":
            return tool_request(f"Look up: {free_text}", "library_docs", name=free_text)
        case "list tasks" | "run tasks" | "add task":
            return command_steps.task_step(context, verb.split()[0], free_text)
        case "step":
            return command_steps.task_step(context, "run", steps=1)
        case "test" if not said:
            return tool_request("Run the tests", "run_tests")
        case "test":
            if file := await find_file(context, said):
                name = title_of(context, file)
                return tool_request(f"Run the tests: {name}", "run_tests", path=name)
            return None
    place, only_opens = None, verb in ("open", "go to")
    if not only_opens and _THIS_FILE.fullmatch(said):
        context.focus = context.focus and (context.focus[0], None)
    elif only_opens or not _THIS.fullmatch(said):
        if (place := await find_place(context, said, files_first=verb == "open")) is None:
            return None
        if only_opens:
            return command_steps.open_step(context, place)
    return command_steps.action_step(context, verb, place, free_text)
