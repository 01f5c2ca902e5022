"""The tools that a run may use."""

from collections.abc import Sequence

from techlead.core.host import Notice
from techlead.llm.imports import import_off_loop
from techlead.tools.context import ToolContext
from techlead.tools.diagnostics import diagnostics
from techlead.tools.editing import create_file, replace_definition, replace_text
from techlead.tools.files import list_files, read_file
from techlead.tools.history import git_diff
from techlead.tools.library import library_docs
from techlead.tools.navigation import find_definition, find_references
from techlead.tools.own import own_tools
from techlead.tools.running import run_python, run_tests
from techlead.tools.search import search_by_meaning, search_text
from techlead.tools.tool import Tool

TOOLS = (
    # Those that take a name come first: a small model picks from the top, and invents paths.
    find_definition,
    find_references,
    library_docs,
    search_by_meaning,
    search_text,
    read_file,
    list_files,
    diagnostics,
    git_diff,
    run_python,
    run_tests,
    replace_definition,
    replace_text,
    create_file,
)
_WEB_NAMES = ("web_search", "read_page")


async def available_tools(
    context: ToolContext, *, edits: bool, more: Sequence[Tool] = ()
) -> dict[str, Tool]:
    tools = {each.name: each for each in TOOLS if edits or each.kind != "edit"}
    if context.settings.web.allow:
        await import_off_loop("techlead.tools.web")
        from techlead.tools.web import read_page, web_search

        tools |= {each.name: each for each in (web_search, read_page)}
    tools |= {each.name: each for each in more}
    reserved = {*(each.name for each in TOOLS), *_WEB_NAMES}
    for each in await own_tools(context):
        if each.name in reserved or each.name in tools:
            message = f"Could not load the tool `{each.name}`: that name is taken, so rename it."
            context.host.emit(Notice(message, warning=True))
        else:
            tools[each.name] = each
    return tools
