"""The `techlead` command. It imports the rest only once it knows what is needed."""

import atexit
import gc
import sys
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

from techlead.core.errors import TechLeadError

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def main(argv: Sequence[str] | None = None) -> int:
    # Modules and syntax trees are many objects and no garbage, and a collection stops every thread.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # Parsing the user's code must not warn about it on our stderr.
    warnings.filterwarnings("ignore", module="<unknown>")
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        return _dispatch(words)
    except TechLeadError as error:
        return _stop(words, error)
    except KeyboardInterrupt:
        return _stop(words, None)


def _stop(words: list[str], error: TechLeadError | None) -> int:
    """Report `error`; without one, that the command was cancelled."""
    from techlead.core.results import Result

    result = (
        Result("error", str(error), error=error) if error else Result("cancelled", "Cancelled.")
    )
    if words[:1] == ["hook"]:  # To an agent, status 2 means "go on" or "drop the user's prompt".
        print(f"Tech Lead checked nothing. {result.reason}", file=sys.stderr)
        return 1
    from techlead.cli.formats import finish_as, format_in

    return finish_as(format_in(words), result, is_check="check" in words)


def _dispatch(words: list[str]) -> int:
    if words == ["serve"]:  # An editor is waiting, and there is nothing to parse.
        return _serve({})
    from techlead.cli.arguments import build_parser

    parser = build_parser()
    arguments = parser.parse_args(words)
    if arguments.command is None:
        parser.print_help(sys.stderr)
        return 2
    if "env_file" in arguments:
        from techlead.core.user_settings import load_env_file

        load_env_file(Path(arguments.env_file))
    flags = {key: getattr(arguments, key, None) for key in ("base_url", "model", "python")}
    if arguments.command == "serve":
        return _serve(flags)
    if arguments.command == "mcp":
        from techlead.mcp.server import serve

        return serve(Path(arguments.folder), flags)
    if arguments.command == "hook":
        from techlead.cli.hook import hook

        return hook(flags)
    from techlead.cli.commands import run_command

    return run_command(arguments, flags)


def _serve(flags: Mapping[str, object]) -> int:
    from techlead.lsp.server import serve

    return serve(flags)
