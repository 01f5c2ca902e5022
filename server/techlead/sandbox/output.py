"""A run's output: bounded, and without the values of granted variables."""

import json
import os
import re
from collections.abc import Mapping
from urllib.parse import unquote

_SHORTEST_VALUE = 4
"""Hiding a value such as `1` would garble the output and protect nothing."""
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^@\s]+)@")

# A sequence may have lost its end, where a message was cut to length.
_ESCAPE_CODE = re.compile(r"\x1b(?:\[[0-?]*[@-~]?|\][^\a\x1b\n]*(?:\a|\x1b\\)?|[()][0-~]|[0-~])?")


def without_escape_codes(text: str) -> str:
    """`text` without a terminal's colors, links and cursor movements."""
    return _ESCAPE_CODE.sub("", text)


class Concealer:
    """Writes `$NAME` for the value of a variable, since output goes on to models."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._names: dict[bytes, bytes] = {}
        for name, value in variables.items():
            passwords = _URL_PASSWORD.findall(value)
            for secret in (value, *passwords, *map(unquote, passwords)):
                if len(secret) >= _SHORTEST_VALUE:
                    for form in (secret, repr(secret)[1:-1], json.dumps(secret)[1:-1]):
                        self._names[os.fsencode(form)] = f"${name}".encode()
        forms = sorted(self._names, key=len, reverse=True)
        self._longest = len(forms[0]) if forms else 0
        self._pattern = re.compile(b"|".join(map(re.escape, forms)))

    def conceal(self, data: bytes) -> bytes:
        return self._pattern.sub(lambda match: self._names[match[0]], data) if self._names else data

    def safe_length(self, data: bytes) -> int:
        """How much of an unfinished stream can be concealed without cutting a value in two."""
        if not self._names:
            return len(data)
        length = max(0, len(data) - self._longest)
        ends = (match.end() for match in self._pattern.finditer(data) if match.start() < length)
        return max([length, *ends])


class Output:
    def __init__(self, limit: int, concealer: Concealer) -> None:
        self._half = limit // 2
        self._concealer = concealer
        self._pending = b""
        self._head = bytearray()
        self._tail = bytearray()
        self._dropped = 0

    def add(self, data: bytes) -> None:
        data = self._pending + data
        length = self._concealer.safe_length(data)
        self._keep(data[:length])
        self._pending = data[length:]

    def finish(self) -> str:
        self._keep(self._pending)
        self._pending = b""
        gap = f"\n[{self._dropped:,} bytes left out]\n".encode() if self._dropped else b""
        return (self._head + gap + self._tail).decode(errors="replace")

    def _keep(self, data: bytes) -> None:
        data = self._concealer.conceal(data)
        room = self._half - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        excess = max(0, len(self._tail) - self._half)
        del self._tail[:excess]
        self._dropped += excess
