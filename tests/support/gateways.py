"""Real gateways on the scripted endpoint, for the tests of the llm package."""

import pytest

from techlead.core.host import Notice, Progress
from techlead.core.user_settings import load_user_settings
from techlead.llm.messages import Message
from techlead.llm.models import Models


class ListeningHost:
    def __init__(self):
        self.progress: list[Progress] = []
        self.notices: list[Notice] = []

    def emit(self, event):
        if isinstance(event, Notice | Progress):
            (self.notices if isinstance(event, Notice) else self.progress).append(event)

    def buffers(self):
        return {}


@pytest.fixture
def heard():
    return ListeningHost()


@pytest.fixture
async def open_gateway(endpoint, heard):
    """Open a gateway as a new process would: it shares only the cache folder with the last."""
    opened = []

    def open_one(**settings):
        opened.append(Models(load_user_settings(flags=settings)))
        return opened[-1].open(heard)

    yield open_one
    for models in opened:
        await models.close()


async def say(gateway, text="Hello", *, max_tokens=100, **options):
    return await gateway.chat("writer", [Message("user", text)], max_tokens=max_tokens, **options)
