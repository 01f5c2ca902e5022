"""Right answers from the same model: `python -m benchmarks.answers`.

Each result is saved as it comes, so the same command goes on from where it stopped.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

from benchmarks.answers import problems
from benchmarks.answers.arms import ARMS, Trial
from benchmarks.answers.relay import Meter, Relay
from benchmarks.answers.report import results_file, rows_in, table
from benchmarks.endpoints import SAVED, add_arguments, endpoint


def attempt(arm: str, problem: problems.Problem, relay: Relay, model: str) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "app.py")).write_text(problem.stub)
        (home := SAVED / "home").mkdir(exist_ok=True)
        relay.meter, started = Meter(), time.monotonic()
        ARMS[arm](Trial(file, problem.name, relay.url, model, home))
        with relay.turn:
            seconds = time.monotonic() - started + relay.meter.seconds_saved
        answer = file.read_text()
    return {
        "arm": arm,
        "problem": problem.id,
        "offered": answer != problem.stub,
        "solved": problem.is_solved_by(answer),
        "examples_pass": problem.examples_pass_on(answer),
        "calls": relay.meter.calls,
        "prompt_tokens": relay.meter.prompt_tokens,
        "reply_tokens": relay.meter.reply_tokens,
        "seconds": round(seconds, 1),
        "answer": answer,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--arm", action="append", choices=ARMS)
    parser.add_argument("--tuning", type=int, metavar="N", help="N of the problems for tuning")
    arguments = parser.parse_args()
    SAVED.mkdir(parents=True, exist_ok=True)
    sound = problems.load(SAVED / "sound-problems.json")
    chosen = sound[1::2]
    if arguments.tuning:
        # From all over the set, since its problems get harder.
        pool = sound[::2]
        chosen = [pool[n * len(pool) // arguments.tuning] for n in range(arguments.tuning)]
    file = results_file(arguments.model, tuning=bool(arguments.tuning))
    done = {(row["arm"], row["problem"]) for row in rows_in(file)}
    wanted = [(arm, problem) for problem in chosen for arm in arguments.arm or ARMS]
    if left := [(arm, problem) for arm, problem in wanted if (arm, problem.id) not in done]:
        with endpoint(arguments) as (url, key):
            relay = Relay(url, key, SAVED / "replies")
            for arm, problem in left:
                row = attempt(arm, problem, relay, arguments.model)
                with file.open("a") as stream:
                    stream.write(json.dumps(row) + "\n")
                print(*(row[key] for key in ("problem", "arm", "solved", "seconds")), flush=True)
    print(table(rows_in(file)))


if __name__ == "__main__":
    main()
