"""What the checks work with, and keep warm between runs."""

from techlead.analyzers.ty.pool import TyPool


class Rig:
    def __init__(self, python: str | None = None) -> None:
        self.python = python
        """The interpreter that the user has chosen, if any."""
        self.ty = TyPool()

    async def close(self) -> None:
        """Stop the processes that were kept warm."""
        await self.ty.close()
