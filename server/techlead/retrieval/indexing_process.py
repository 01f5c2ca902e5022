"""The process that indexes what a search had no time for. A kill loses one batch at most."""

from pathlib import Path

from techlead.core.lifeline import Lifeline
from techlead.retrieval.background import lower_priority
from techlead.retrieval.database import UnusableIndexError, opened
from techlead.retrieval.sync import index_files


def main() -> None:
    lifeline = Lifeline()
    arguments = lifeline.arguments
    lower_priority()
    try:
        with opened(Path(arguments["index"])) as db:
            for done in index_files(db, Path(arguments["root"]), arguments["stamps"]):
                lifeline.report("progress", done=done)
    except UnusableIndexError as error:
        lifeline.report("failed", message=str(error))
    else:
        lifeline.report("done")
    lifeline.wait()


if __name__ == "__main__":
    main()
