"""The sandbox of macOS, through sandbox-exec."""

import contextlib
import os
import sys
from collections.abc import AsyncIterator, Sequence

from techlead.sandbox.backend import Launch, Policy
from techlead.sandbox.readable import real

_PROGRAM = "/usr/bin/sandbox-exec"
_BASE = """(version 1)
(deny default)
(allow process-fork process-exec)
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow ipc-posix-sem)
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read-metadata)
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
"""


class Seatbelt:
    name = "Seatbelt"
    description = "under Seatbelt"
    protects_files = True
    has_own_network = False

    def is_present(self) -> bool:
        return sys.platform == "darwin" and os.access(_PROGRAM, os.X_OK)

    @contextlib.asynccontextmanager
    async def launch(self, command: Sequence[str], policy: Policy) -> AsyncIterator[Launch]:
        profile, words = [_BASE], [_PROGRAM]
        # Paths go in as parameters, so that no file's name can be read as part of the profile.
        for number, path in enumerate((*policy.readable, *policy.linked_files.values())):
            words += ["-D", f"READ_{number}={real(path)}"]
            profile.append(f'(allow file-read* (subpath (param "READ_{number}")))')
        for number, path in enumerate(policy.writable):
            words += ["-D", f"WRITE_{number}={path}"]
            place = f'(subpath (param "WRITE_{number}"))'
            profile.append(f"(allow file-read* file-write* {place})")
            profile.append(f'(deny file-write-unlink (literal (param "WRITE_{number}")))')
        for port in policy.ports:
            profile.append(f'(allow network-outbound (remote tcp "localhost:{port}"))')
        yield Launch([*words, "-p", "\n".join(profile), "--", *command])
