"""A grant that a check found the project's code to need. Only the user can make it."""

import shlex
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Grant:
    """What to add to a project's sandbox. It cannot load the project's code or lift the sandbox."""

    root: Path
    variables: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    """Relative to the root."""
    ports: tuple[int, ...] = ()

    @property
    def command(self) -> str:
        """The command that makes it, when run in the root."""
        flags = {"--variable": self.variables, "--path": self.files, "--port": self.ports}
        words = [word for flag, values in flags.items() for v in values for word in (flag, str(v))]
        return shlex.join(["techlead", "trust", *words])

    @property
    def parts(self) -> list[str]:
        return [
            *(f"the variable {name}" for name in self.variables),
            *(f"the file {name}" for name in self.files),
            *(f"port {port} of this machine" for port in self.ports),
        ]

    @property
    def question(self) -> str:
        """What the user is asked. It names all that a yes allows."""
        listed = "\n".join(f"• {part}" for part in self.parts)
        return (
            f"Allow this in the sandbox of {self.root}?\n\n{listed}\n\n"
            "The request comes from an error that the project's code raised. It covers all code "
            "that checks run there, a model's too, until `techlead trust --revoke`."
        )
