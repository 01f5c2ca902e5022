"""Take every measurement in turn, several times over, and write the samples."""

import argparse
import compileall
import json
import os
import platform
import sys
import tempfile
from pathlib import Path

import techlead
from benchmarks.peers import AIDER
from benchmarks.speed.command_line import measure_command_line
from benchmarks.speed.growth import measure_growth
from benchmarks.speed.harness import Harness
from benchmarks.speed.menu import measure_menu
from benchmarks.speed.report import RESULTS, table
from benchmarks.speed.startup import JEDI, measure_startup
from benchmarks.speed.warm import measure_warm
from tests.support.endpoint import ScriptedEndpoint

ROUND = (
    *(measure_startup, measure_command_line, measure_startup, measure_warm),
    *(measure_startup, measure_menu, measure_growth),
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed")
    parser.add_argument("--rounds", type=int, default=3)
    rounds = max(parser.parse_args().rounds, 1)
    for name in [name for name in os.environ if name.startswith("TECHLEAD_")]:
        del os.environ[name]
    # An installed package has its bytecode, as the peers do.
    compileall.compile_dir(Path(techlead.__file__).parent, quiet=1)
    load = os.getloadavg()[0]
    with tempfile.TemporaryDirectory() as folder, ScriptedEndpoint() as endpoint:
        harness = Harness(Path(folder).resolve(), endpoint)
        # Not counted: these install the peers and fill the caches. Aider's first run is slower.
        measure_startup(harness)
        measure_command_line(harness)
        harness.samples.clear()
        for number in range(1, rounds + 1):
            print(f"Round {number} of {rounds}", file=sys.stderr)
            for measure in ROUND:
                measure(harness)
    machine = {"cores": os.cpu_count(), "python": platform.python_version(), "load": load}
    results = {"machine": machine, "peers": [JEDI, AIDER], "samples": harness.samples}
    RESULTS.parent.mkdir(parents=True, exist_ok=True)
    RESULTS.write_text(json.dumps(results))
    print(table())


main()
