"""Tools for pages in a real browser, on sites that the user has approved."""

import asyncio
from typing import TYPE_CHECKING, cast

from techlead.core.errors import InputError
from techlead.core.extras import require_extra
from techlead.core.host import Notice
from techlead.llm.imports import import_off_loop
from techlead.tools.context import ToolContext
from techlead.tools.errors import ToolError
from techlead.tools.fetching import MOST_BYTES, web_url
from techlead.tools.tool import tool
from techlead.tools.truncation import ROOM, first_rows, shorten
from techlead.tools.web import html_as_text, part_of, refuse_secrets

if TYPE_CHECKING:
    from techlead.tools.browser.chromium import Browser


@tool("browser")
async def open_url(context: ToolContext, url: str) -> str:
    """Open a URL in a browser, and show the start of the page and its first links."""
    refuse_secrets(context, url)
    address = web_url(url.strip())
    try:
        browser = await prepare_browser(context)
    except InputError as error:
        # The model cannot fix this, and may not pass it on.
        context.host.emit(Notice(str(error), warning=True))
        raise
    await browser.open(address)
    return await _page_summary(browser)


@tool("browser")
async def read_open_page(context: ToolContext, part: int = 1) -> str:
    """Read the page that is open in the browser; a long one comes in numbered parts."""
    return part_of(await _text(_browser(context)), part, "read_open_page")


@tool("browser")
async def list_links(context: ToolContext, start: int = 1) -> str:
    """List the open page's links by number, from `start` on."""
    return await _links(_browser(context), max(start, 1), ROOM)


@tool("browser")
async def click_link(context: ToolContext, number: int) -> str:
    """Click the open page's link with this number, and show where it leads."""
    links = await (browser := _browser(context)).links()
    if not 1 <= number <= len(links):
        raise ToolError(f"The page has {len(links)} links: give a number that list_links shows.")
    await browser.click(number - 1, links[number - 1])
    return await _page_summary(browser)


async def prepare_browser(context: ToolContext) -> "Browser":
    """The run's browser, which does not start until a site is approved.

    Raises InputError if the extra or the program is missing.
    """
    require_extra("browser")
    await import_off_loop("techlead.tools.browser.chromium")
    from techlead.tools.browser.chromium import Browser

    context.browser = context.browser or Browser(context)
    return _browser(context)


def _browser(context: ToolContext) -> "Browser":
    if context.browser is None:
        raise ToolError("No page is open: use open_url first.")
    return cast("Browser", context.browser)


async def _page_summary(browser: "Browser") -> str:
    text, room = await _text(browser), ROOM // 2
    start = text if len(text) <= room else f"{text[:room]}\n[There is more: use read_open_page.]"
    heading = f"{shorten(await browser.title(), 100)} ({shorten(browser.url, 150)})"
    return f"{heading}\n\n{start}\n\n{await _links(browser, 1, ROOM // 3)}"


async def _text(browser: "Browser") -> str:
    body = (await browser.html()).encode(errors="replace")[:MOST_BYTES]
    return await asyncio.to_thread(html_as_text, body, "utf-8") or "The page has no text."


async def _links(browser: "Browser", start: int, room: int) -> str:
    rows = [
        f"Link {number}: {shorten(link.text, 60)} ({shorten(link.url, 150)})"
        for number, link in enumerate(await browser.links(), 1)
    ][start - 1 :]
    listed = first_rows(rows, lambda shown: f"use list_links with start {start + shown}.", room)
    return listed or "There are no links."


TOOLS = (open_url, read_open_page, list_links, click_link)
