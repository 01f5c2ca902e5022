"""`techlead.models`: list an endpoint's models, or try one of them with a key."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from lsprotocol import types

from techlead.core.host import Host
from techlead.core.results import ModelsResult
from techlead.lsp.editor import needs_key
from techlead.lsp.flow import start_query
from techlead.lsp.handlers.arguments import Arguments
from techlead.lsp.runs import Run
from techlead.lsp.session import Session

if TYPE_CHECKING:
    from techlead.engine import Engine


def models(session: Session, *given: object) -> dict[str, str]:
    arguments = Arguments(given, "baseUrl", "apiKey", "model")
    url, key = arguments.required("baseUrl", str), arguments.optional("apiKey", "")
    model = arguments.optional("model", "")
    run = Run(f"Try {model}" if model else "List models", "", None)

    async def work(engine: "Engine", host: Host) -> ModelsResult:
        from techlead.core.user_settings import settings_to_try

        editor = session.settings.from_editor
        settings = settings_to_try(editor if isinstance(editor, Mapping) else {}, url, key, model)
        return await engine.try_endpoint(settings, host)

    def report(result: ModelsResult) -> None:
        if session.editor.capabilities.proposals:
            params: dict[str, object] = {
                "run": run.id,
                "status": result.status,
                "reason": result.reason,
                "models": list(result.models),
                "needsKey": needs_key(result),
            }
            session.editor.notify("techlead/models", params)
        elif result.went_well:
            session.editor.show(result.reason or ", ".join(result.models) or "It lists no model.")
        else:
            session.editor.show(result.reason, types.MessageType.Error)

    start_query(session, run, ModelsResult, work, report)
    return {"run": run.id}
