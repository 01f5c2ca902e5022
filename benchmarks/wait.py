"""From a click to a checked diff, beside one plain call in Ollama: `python -m benchmarks.wait`."""

import argparse
import json
import os
import shutil
import socket
import statistics
import subprocess
import tempfile
import time
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx2

from benchmarks.endpoints import SAVED
from techlead.llm.embedded.catalog import FALLBACK
from tests.support.lsp_client import RICH, LspClient, span

RESULTS = SAVED / "wait.json"
_SETTINGS = {"judge off": 'checks.judge = "off"', "judge on": ""}


@contextmanager
def ollama(program: str, folder: Path) -> Iterator[httpx2.Client]:
    """A server of our own, with the embedded model's very file."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        host = f"127.0.0.1:{free.getsockname()[1]}"
    variables = {**os.environ, "HOME": str(folder), "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}
    quiet = {"env": variables, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    (folder / "Modelfile").write_text(f"FROM {FALLBACK.path}\n")
    with subprocess.Popen([program, "serve"], **quiet) as server:
        try:
            while subprocess.run([program, "list"], **quiet).returncode and server.poll() is None:
                time.sleep(0.2)
            subprocess.run([program, "create", FALLBACK.name], cwd=folder, check=True, **quiet)
            yield httpx2.Client(base_url=f"http://{host}/v1", timeout=600, trust_env=False)
        finally:
            server.terminate()


def plain_call(client: httpx2.Client, code: str) -> dict[str, object]:
    """Time one plain call, whole and up to the end of its code block."""
    message = {"role": "user", "content": f"Rewrite this function:\n\n```python\n{code}```"}
    body = {"model": FALLBACK.name, "messages": [message], "temperature": 0, "stream": True}
    started, text, to_the_fence = time.monotonic(), "", None
    with client.stream("POST", "/chat/completions", json=body | {"max_tokens": 600}) as reply:
        reply.raise_for_status()
        for line in reply.iter_lines():
            for choice in json.loads(line[5:])["choices"] if line.startswith("data: {") else ():
                text += choice["delta"].get("content") or ""
            if to_the_fence is None and text.count("```") > 1:
                to_the_fence = time.monotonic() - started
    seconds = time.monotonic() - started
    return {"seconds": seconds, "code_seconds": to_the_fence or seconds}


def click(client: LspClient, file: Path, code: str) -> dict[str, object]:
    file.write_text(code)
    uri, started = client.open(file), time.monotonic()
    run = client.command("edit", uri=uri, range=span(0, 4), action="simplify")
    while (proposal := client.proposal())["run"] != run:
        pass
    seconds = time.monotonic() - started
    while proposal["checks"][-1]["detail"].endswith("not been judged yet."):
        proposal = client.proposal()
    client.command("discard", run=run)
    return {"seconds": seconds, "status": proposal["status"], "attempts": proposal["attempts"]}


def clicks(folder: Path, settings: str, codes: list[str]) -> list[dict[str, object]]:
    """Time the edits, with a model process of its own that has read none of them before."""
    (home := folder / "home" / "cache" / "models").mkdir(parents=True)
    (home / FALLBACK.path.name).symlink_to(FALLBACK.path)
    (project := folder / "project").mkdir()
    (project / "techlead.toml").write_text(settings)
    variables = {"TECHLEAD_HOME": str(folder / "home"), "TECHLEAD_BASE_URL": ""}
    client = LspClient(folder / "log", variables | {"TECHLEAD_MODEL": FALLBACK.name}, seconds=600)
    try:
        client.initialize(RICH, {"keep_warm": 10})
        client.notify("initialized", {})
        return [click(client, project / f"app_{n}.py", code) for n, code in enumerate(codes)]
    finally:
        client.kill()


def table() -> str:
    results = json.loads(RESULTS.read_text())
    plain = [row["seconds"] for row in results["Ollama"]]
    series = {
        "Ollama: one plain call": (plain, ""),
        "the same, to the end of its code": ([r["code_seconds"] for r in results["Ollama"]], ""),
    }
    for name in _SETTINGS:
        endings = ", ".join(f"{row['status']} ({row['attempts']})" for row in results[name])
        series[f"Simplify, {name}"] = ([row["seconds"] for row in results[name]], endings)
    lines = [
        "| | seconds, for each function | median ratio | ended (attempts) |",
        "|---|---|---|---|",
    ]
    for name, (times, endings) in series.items():
        ratio = statistics.median(ours / theirs for ours, theirs in zip(times, plain, strict=True))
        lines.append(
            f"| {name} | {', '.join(f'{t:.1f}' for t in times)} | {ratio:.2f} | {endings} |"
        )
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ollama", default=shutil.which("ollama"), help="its program")
    parser.add_argument("--tuning", action="store_true", help="only Tech Lead, on other functions")
    arguments = parser.parse_args()
    if not FALLBACK.path.exists():
        parser.error(f"The model is missing: run `techlead doctor --model {FALLBACK.name}`.")
    data = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.tuning:
            codes = [data["warm_up"], *data["tuning"]]
            print(*clicks(Path(scratch), _SETTINGS["judge off"], codes), sep="\n")
            return
        if arguments.ollama is None:
            parser.error("Ollama is missing: install it, or name its program with --ollama.")
        codes, results = [data["warm_up"], *data["held_out"]], {}
        with ollama(arguments.ollama, Path(scratch)) as client:
            results["Ollama"] = [plain_call(client, code) for code in codes][1:]
        for name, settings in _SETTINGS.items():
            results[name] = clicks(Path(scratch, name), settings, codes)[1:]
    SAVED.mkdir(parents=True, exist_ok=True)
    RESULTS.write_text(json.dumps(results))
    print(table())


if __name__ == "__main__":
    main()
