"""No sandbox: only the mirror, the scrubbed environment and the limits. The user must allow it."""

import contextlib
from collections.abc import AsyncIterator, Sequence

from techlead.sandbox.backend import Launch, Policy


class Unconfined:
    name = "no sandbox"
    description = "without a sandbox, as you allowed"
    protects_files = False
    has_own_network = False

    def is_present(self) -> bool:
        return True

    @contextlib.asynccontextmanager
    async def launch(self, command: Sequence[str], policy: Policy) -> AsyncIterator[Launch]:
        yield Launch(command)
