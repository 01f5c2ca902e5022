"""Replies as pydantic models, through instructor. Slow to import, so loaded on first need.

instructor words the request and parses the reply. The HTTP call and the second try are ours,
so that both draw on the budget, and so that no secret goes back inside a validation error.
"""

import json
import logging
import sys
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from instructor import Mode, patch
from instructor.core import IncompleteOutputException, InstructorRetryException
from instructor.utils import extract_json_from_codeblock
from openai.types.chat import ChatCompletion, ChatCompletionMessage
from openai.types.chat.chat_completion import Choice
from pydantic import BaseModel, ValidationError

from techlead.llm.calls import Caller, Question, SchemaRefusedError
from techlead.llm.messages import UnreadableReplyError
from techlead.llm.quirks import Quirk
from techlead.llm.routes import Route
from techlead.llm.secrets import Masks

Schema = TypeVar("Schema", bound=BaseModel)

# It logs each failure as an error, which would reach the terminal beside our own sentence.
logging.getLogger("instructor").setLevel(logging.CRITICAL)


@dataclass
class _InvalidReplyError(Exception):
    reply: str
    """Still masked."""
    problem: str


async def ask_structured(
    caller: Caller, route: Route, masks: Masks, question: Question, schema: type[Schema]
) -> Schema:
    mode = Mode.MD_JSON if Quirk.NO_JSON_SCHEMA in route.quirks.known else Mode.JSON_SCHEMA
    asked_again = False
    while True:
        try:
            result = await _ask_once(caller, route, masks, question, schema, mode)
        except SchemaRefusedError:
            mode = Mode.MD_JSON
        except _InvalidReplyError as invalid:
            if asked_again:
                text = masks.restore_in_json(invalid.reply)
                raise UnreadableReplyError(invalid.problem, text) from None
            asked_again = True
            if invalid.reply.strip() and not invalid.reply.lstrip().startswith("{"):
                # The server took the schema and ignored it, so the model has yet to see it.
                mode = Mode.MD_JSON
            feedback = f"That could not be read: {invalid.problem}. Answer again, in JSON only."
            turns = [
                {"role": "assistant", "content": invalid.reply.strip() or "(nothing)"},
                {"role": "user", "content": masks.mask(feedback)},
            ]
            question = replace(question, messages=question.messages + turns)
        else:
            if mode is Mode.MD_JSON:
                route.quirks.remember({Quirk.NO_JSON_SCHEMA})
            return result


async def _ask_once(
    caller: Caller, route: Route, masks: Masks, question: Question, schema: type[Schema], mode: Mode
) -> Schema:
    reply = ""

    async def create(**request: Any) -> ChatCompletion:
        nonlocal reply
        worded = replace(
            question, messages=request["messages"], response_format=request.get("response_format")
        )
        answer = await caller.ask(route, worded)
        reply = answer.text
        if answer.cut_off:
            raise IncompleteOutputException
        if not reply.strip() and _is_json(answer.reasoning):
            reply = answer.reasoning  # LM Studio holds the thinking to the schema, and ends there.
        # Restored before parsing, because a validator may compare a quote with the real code.
        content = masks.restore_in_json(extract_json_from_codeblock(reply))
        message = ChatCompletionMessage(role="assistant", content=content)
        choice = Choice(index=0, message=message, finish_reason="stop")
        return ChatCompletion(
            id="", created=0, model=route.profile.name, object="chat.completion", choices=[choice]
        )

    try:
        parsed: Any = await patch(create=create, mode=mode)(
            response_model=schema, messages=question.messages, max_retries=0
        )
    except IncompleteOutputException:
        raise _InvalidReplyError(reply, "it was cut off for being too long") from None
    except InstructorRetryException as wrapped:
        cause = wrapped.__cause__ or wrapped
        if isinstance(cause, ValidationError):
            raise _InvalidReplyError(reply, _describe(cause)) from None
        if wrapped.failed_attempts or (reply and isinstance(cause, ValueError)):
            raise _InvalidReplyError(reply, "it is not JSON") from None
        raise cause from None
    # instructor answers with a subclass of its own, which equals no instance of `schema`.
    return schema.model_construct(parsed.model_fields_set, **dict(parsed))


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False


def _describe(error: ValidationError) -> str:
    """Describe the first few validation errors.

    Without the input, which pydantic shortens in a way that would slip past the masks.
    """
    return "; ".join(
        f"{'.'.join(map(str, fault['loc'])) or 'the reply'}: {fault['msg']}"
        for fault in error.errors()[:5]
    )


# Below, instructor imports httpx, whose optional command line would bring rich, click and pygments.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
# The first use of a mode imports its handlers, which should happen here, off the event loop.
patch(create=_ask_once, mode=Mode.JSON_SCHEMA)
