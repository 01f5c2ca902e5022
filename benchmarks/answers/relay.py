"""An endpoint on loopback that passes calls on to the real one, counts them, and keeps the replies.

The nth call with the same body gets the same reply in every arm, so arms share their candidates.
"""

import contextlib
import hashlib
import json
import select
import threading
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import httpx2

_LONGEST_REPLY = 1024
"""Tokens, for a client that sets no limit. Aider is told the same."""


def _prompt_in(body: dict[str, Any]) -> object:
    return body.get("messages") or body["prompt"]


@dataclass
class Meter:
    calls: int = 0
    prompt_tokens: int = 0
    reply_tokens: int = 0
    seconds_saved: float = 0
    """What the replies that came from the cache took when they were made."""
    seen: Counter[str] = field(default_factory=Counter)

    def count(self, body: dict[str, Any], events: list[str]) -> None:
        """A stream that was stopped early has no usage, and then only llama.cpp says how many."""
        prompt, reply = len(json.dumps(_prompt_in(body))) // 4, len(events)
        for event in (json.loads(event[5:]) for event in events if event[5:].strip() != "[DONE]"):
            if timings := event.get("timings"):
                prompt, reply = timings["cache_n"] + timings["prompt_n"], timings["predicted_n"]
            elif usage := event.get("usage"):
                prompt, reply = usage["prompt_tokens"], usage["completion_tokens"]
        self.calls += 1
        self.prompt_tokens += prompt
        self.reply_tokens += reply


class Relay(ThreadingHTTPServer):
    def __init__(self, url: str, key: str, cache: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.meter, self.cache, self.turn = Meter(), cache, threading.Lock()
        self.client = httpx2.Client(
            base_url=url.rstrip("/").removesuffix("/v1"),
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=900,
            trust_env="127.0.0.1" not in url and "localhost" not in url,
        )
        self.is_llama_cpp = '"llamacpp"' in self.client.get("/v1/models").text
        cache.mkdir(parents=True, exist_ok=True)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def fresh_events(self, path: str, body: dict[str, Any], seed: int) -> Iterator[str]:
        more = {"timings_per_token": True, "seed": seed} if self.is_llama_cpp else {}
        limit = {} if "max_completion_tokens" in body else {"max_tokens": _LONGEST_REPLY}
        with self.client.stream("POST", path, json=limit | body | more) as reply:
            if reply.is_error:
                reply.read()
                reply.raise_for_status()
            if body.get("stream"):
                yield from (line for line in reply.iter_lines() if line.startswith("data:"))
            else:
                yield f"data: {reply.read().decode()}"


class _Handler(BaseHTTPRequestHandler):
    server: Relay

    def log_message(self, *_: object) -> None:
        pass

    def do_GET(self) -> None:
        self._pass_back(self.server.client.get(self.path))

    def do_POST(self) -> None:
        relay, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        digest = hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()[:24]
        # One at a time, so that each reply's time is its own.
        with relay.turn:
            meter = relay.meter
            meter.seen[digest] += 1
            file = relay.cache / f"{digest}-{meter.seen[digest]}.json"
            if file.exists():
                kept = json.loads(file.read_text())
                meter.seconds_saved += kept["seconds"]
                self._send(iter(kept["events"]), body)
            else:
                started = time.monotonic()
                try:
                    fresh = relay.fresh_events(self.path, body, meter.seen[digest])
                    with contextlib.closing(fresh) as events:
                        kept = {"events": self._send(events, body), "messages": _prompt_in(body)}
                except httpx2.HTTPStatusError as error:
                    self._pass_back(error.response)
                    return
                file.write_text(json.dumps(kept | {"seconds": time.monotonic() - started}))
            meter.count(body, kept["events"])

    def _send(self, events: Iterator[str], body: dict[str, Any]) -> list[str]:
        """Send the reply, and return the part that went out before the client stopped reading."""
        if not body.get("stream"):  # Aider asks for its summaries in one piece.
            whole = next(events)
            self._pass_back(httpx2.Response(200, text=whole.removeprefix("data: ")))
            return [whole]
        sent: list[str] = []
        with contextlib.suppress(ConnectionError):
            for event in events:
                if not sent:
                    self.send_response(200)
                    self.send_header("Content-Type", "text/event-stream")
                    self.end_headers()
                sent.append(event)
                self.wfile.write(f"{event}\n\n".encode())
                if select.select([self.connection], [], [], 0)[0]:
                    break
        return sent

    def _pass_back(self, reply: httpx2.Response) -> None:
        self.send_response(reply.status_code)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(reply.content)
