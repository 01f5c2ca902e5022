"""The user's Chrome or Chromium, headless and with a scratch profile, for one run."""

import asyncio
import contextlib
import os
import shutil
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from playwright.async_api import Error, Page, Request, Response, async_playwright
from yarl import URL

from techlead.core.errors import InputError
from techlead.core.host import Progress
from techlead.tools.approval import ask_approval
from techlead.tools.browser.socks_proxy import Site, SocksProxy, site_of
from techlead.tools.context import ToolContext
from techlead.tools.errors import ToolError
from techlead.tools.fetching import SECONDS, addresses_of, is_public, web_url

_PROGRAMS = (
    "google-chrome",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"%ProgramFiles%\Google\Chrome\Application\chrome.exe",
    r"%LocalAppData%\Google\Chrome\Application\chrome.exe",
)
_FLAGS = (
    # Loopback, look-ups, and the UDP of WebRTC and QUIC would otherwise go around the proxy.
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
)
_LINKS = "a[href]:visible"
_MOST_SITES_IN_A_ROW = 5
_LONGEST_URL_SHOWN = 1000


@dataclass(frozen=True)
class Link:
    text: str
    url: str


def find_program(setting: str | None) -> str:
    for name in [setting] if setting else _PROGRAMS:
        if program := shutil.which(os.path.expandvars(name)):
            return program
    raise InputError(
        f"The `browser` setting ({setting}) is not a program: correct it, or unset it."
        if setting
        else "No Chrome or Chromium was found: install one, or name it in the `browser` setting."
    )


class Browser:
    def __init__(self, context: ToolContext) -> None:
        self._context, self._program = context, find_program(context.settings.browser)
        self._proxy = SocksProxy()
        self._to_close = contextlib.AsyncExitStack()
        self._page: Page | None = None
        self._requested_url, self._status = "", 0

    @property
    def url(self) -> str:
        return self._page.url if self._page else ""

    async def open(self, url: URL) -> None:
        await self._get_approval(url)
        page = self._page = self._page or await self._launch()
        await self._navigate(page, partial(page.goto, str(url)))

    async def click(self, index: int, link: Link) -> None:
        await self._get_approval(web_url(link.url))

        async def click() -> None:
            element = self._open_page.locator(_LINKS).nth(index)
            await element.evaluate("link => { link.target = '_self'; }")
            await element.click()

        await self._navigate(self._open_page, click)

    async def html(self) -> str:
        async with _as_tool_errors():
            return await self._open_page.content()

    async def title(self) -> str:
        async with _as_tool_errors():
            return await self._open_page.title()

    async def links(self) -> list[Link]:
        async with _as_tool_errors():
            found = await self._open_page.locator(_LINKS).evaluate_all(
                "links => links.map(link => [link.textContent, link.href])"
            )
        return [Link(" ".join(str(text).split()), str(url)) for text, url in found]

    async def close(self) -> None:
        with contextlib.suppress(Error):
            await self._to_close.aclose()

    @property
    def _open_page(self) -> Page:
        if self._requested_url and not self.url.startswith("http"):
            raise ToolError(
                f"The page went on to {self._requested_url[:200]}: use open_url on that."
            )
        if self._page is None or not self.url.startswith("http"):
            raise ToolError("No page is open: use open_url first.")
        return self._page

    async def _launch(self) -> Page:
        port = await self._proxy.open()
        self._to_close.callback(self._proxy.close)
        try:
            driver = await self._to_close.enter_async_context(async_playwright())
            browser = await driver.chromium.launch(
                executable_path=self._program,
                args=[f"--proxy-server=socks5://127.0.0.1:{port}", *_FLAGS],
                # Chromium's own sandbox refuses to start as root.
                chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),
            )
            self._to_close.push_async_callback(browser.close)
            page = await browser.new_page(accept_downloads=False, service_workers="block")
        except Error:
            raise InputError(
                f"{self._program} did not start: name a working Chrome in the `browser` setting."
            ) from None

        def note(request: Request) -> None:
            if request.is_navigation_request() and request.frame == page.main_frame:
                self._requested_url = request.url

        def note_status(response: Response) -> None:
            if response.request.is_navigation_request() and response.frame == page.main_frame:
                self._status = response.status

        page.on("response", note_status)
        page.set_default_timeout(SECONDS * 1000)
        page.on("request", note)
        return page

    async def _navigate(self, page: Page, start: Callable[[], Awaitable[object]]) -> None:
        """Call `start`, and wait for the page.

        If the proxy stops a redirect, ask approval for that site too, and go on.
        """
        for _ in range(_MOST_SITES_IN_A_ROW):
            failure, self._requested_url, self._status = None, "", 0
            try:
                async with _as_tool_errors():
                    await start()
                    await page.wait_for_load_state()
            except ToolError as error:
                failure = error
                # Chromium's error page is on its way, and would interrupt the next visit.
                with contextlib.suppress(Error):
                    await page.wait_for_url("chrome-error://**", timeout=2000)
            url = web_url(self._requested_url or page.url)
            if _site(url) in self._proxy.allowed:
                if self._status >= 400:
                    raise ToolError(f"{url.host} answered with status {self._status}: try another.")
                if failure or not page.url.startswith("http"):
                    raise failure or ToolError(f"{url.host} cannot be reached: go on without it.")
                return
            await self._get_approval(url)
            start = partial(page.goto, str(url))
        raise ToolError("The page redirects too often: try another.")

    async def _get_approval(self, url: URL) -> None:
        if _site(url) in self._proxy.allowed:
            return
        if len(str(url)) > _LONGEST_URL_SHOWN:
            raise ToolError("That URL is too long: try another.")
        name = url.host_port_subcomponent
        question = f"Let Tech Lead browse {name} for now? It would open:\n\n{url}\n"
        await ask_approval(self._context, question, f"browse {name}")
        # Only now, since a look-up tells the name's owner something too.
        addresses = await addresses_of(url)
        private = [address for address in addresses if not is_public(address)]
        if private and url.raw_host not in ("localhost", *private):
            question = f"{name} is on a private address, {private[0]}. Browse it all the same?"
            await ask_approval(self._context, question, f"browse {name}")
        self._proxy.allowed[_site(url)] = addresses
        self._context.host.emit(Progress(f"Browsing {name}"))


def _site(url: URL) -> Site:
    return site_of(url.raw_host or "", url.port or 0)


@contextlib.asynccontextmanager
async def _as_tool_errors() -> AsyncIterator[None]:
    """Turn the browser's failures into ToolErrors.

    It has its own time limit, since a page in an endless loop answers nothing at all.
    """
    try:
        async with asyncio.timeout(2 * SECONDS):
            yield
    except TimeoutError:
        raise ToolError("The page does not respond: try another.") from None
    except Error as error:
        cause = error.message.partition("\n")[0][:120]
        if "ERR_SOCKS" in cause:
            cause = "its site cannot be reached"
        raise ToolError(f"The page could not be used ({cause}): try another.") from None
