"""Chat calls through the gateway: streaming, usage and budgets."""

import asyncio
import subprocess
import sys
import threading

import pytest

from techlead.core.errors import BudgetError
from techlead.core.usage import Usage
from techlead.core.user_settings import UserSettings
from techlead.llm.messages import Message, Reply
from techlead.llm.models import Models
from tests.support.endpoint import Hang, HttpFault, Scripted
from tests.support.gateways import say


async def test_a_reply_is_streamed_and_counted_as_the_server_counts(endpoint, open_gateway, heard):
    text = "naïve 🥔\u2028 " * 100
    endpoint.script(Scripted(text, usage={"prompt_tokens": 11, "completion_tokens": 22}))
    gateway = open_gateway()
    assert await say(gateway) == Reply(text, cut_off=False)
    assert gateway.usage == Usage(1, 11, 22)
    assert endpoint.requests[0]["stream"] is True
    assert 1 <= len(heard.progress) < 50
    assert heard.notices == []


async def test_usage_is_estimated_when_the_server_gives_none(endpoint, open_gateway):
    endpoint.script(Scripted("word " * 60, usage=False))
    gateway = open_gateway()
    await say(gateway, "word " * 30)
    assert 30 <= gateway.usage.prompt_tokens < 60 <= gateway.usage.completion_tokens <= 100


async def test_each_role_has_its_model_and_temperature(endpoint, open_gateway):
    endpoint.script("ok")
    gateway = open_gateway(roles={"judge": {"model": "cheap", "temperature": 0.2}})
    await say(gateway, temperature=0.7)
    await gateway.chat("judge", [Message("user", "x")], max_tokens=5)
    sent = [(body["model"], body["temperature"]) for body in endpoint.requests]
    assert sent == [("scripted", 0.7), ("cheap", 0.2)]


async def test_a_reply_at_its_limit_is_marked(endpoint, open_gateway):
    endpoint.script(Scripted("def f(", finish="length"))
    assert await say(open_gateway()) == Reply("def f(", cut_off=True)
    assert len(endpoint.requests) == 1


async def test_a_server_that_does_not_stream_is_understood(endpoint, open_gateway):
    endpoint.script(HttpFault(200, {"choices": [{"message": {"content": "whole"}}]}))
    assert await say(open_gateway()) == Reply("whole", cut_off=False)


async def test_enough_closes_the_stream(endpoint, open_gateway):
    endpoint.script(Hang("<think>END?</think>\ncode END"))
    gateway = open_gateway()
    assert await say(gateway, enough=lambda text: "END" in text) == Reply("code END", False)
    await asyncio.to_thread(endpoint.wait_for_disconnects)
    assert gateway.usage.completion_tokens > 0


@pytest.mark.parametrize("reply", [Hang(), Hang("def f(")])
async def test_cancelling_closes_the_connection(endpoint, open_gateway, reply):
    endpoint.script(reply)
    gateway = open_gateway()
    task = asyncio.create_task(say(gateway))
    await asyncio.to_thread(endpoint.wait_for_requests, 1)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    await asyncio.to_thread(endpoint.wait_for_disconnects)
    assert gateway.usage.calls == len(endpoint.requests) == 1


@pytest.mark.parametrize(
    ("prompt", "usage"),
    [
        ("word " * 3000, {"prompt_tokens": 1000}),
        ("a[i] += (b,)\n" * 600, {"prompt_tokens": 2048}),
        ("word " * 9000, False),
    ],
    ids=["too few", "at a limit", "no count"],
)
async def test_a_cut_prompt_is_reported_once(endpoint, open_gateway, heard, prompt, usage):
    endpoint.script(Scripted("ok", usage=usage))
    gateway = open_gateway()
    await say(gateway, prompt)
    await say(gateway, prompt)
    [notice] = heard.notices
    assert notice.warning
    assert "cut the prompt" in notice.message


async def test_a_thrifty_tokenizer_is_not_taken_for_a_cut(endpoint, open_gateway, heard):
    endpoint.script(Scripted("ok", usage={"prompt_tokens": 1510}))
    await say(open_gateway(), f"{' ' * 24}return something\n" * 500)
    assert heard.notices == []


async def test_concurrent_calls_overlap_and_cannot_share_the_last_call(endpoint, open_gateway):
    release = threading.Event()
    endpoint.script(lambda body: Scripted(body["messages"][0]["content"], hold=release))
    gateway = open_gateway(budget={"calls": 3})
    calls = asyncio.gather(*(say(gateway, str(n)) for n in range(5)), return_exceptions=True)
    await asyncio.to_thread(endpoint.wait_for_requests, 3)
    release.set()
    results = await calls
    kept = {str(n): result.text for n, result in enumerate(results) if isinstance(result, Reply)}
    assert list(kept) == list(kept.values())
    assert len(kept) == len(endpoint.requests) == 3
    assert sum(isinstance(result, BudgetError) for result in results) == 2


async def test_a_prompt_over_the_token_budget_is_not_sent(endpoint, open_gateway):
    with pytest.raises(BudgetError, match=r"50 tokens: raise `budget\.tokens`"):
        await say(open_gateway(budget={"tokens": 50}), "word " * 100)
    assert endpoint.requests == []


async def test_a_reply_cut_short_by_the_budget_blames_the_budget(endpoint, open_gateway):
    endpoint.script(Scripted("def", finish="length"))
    with pytest.raises(BudgetError, match="tokens"):
        await say(open_gateway(budget={"tokens": 50}))
    assert endpoint.requests[0]["max_tokens"] < 50


async def test_time_runs_out_during_a_call(endpoint, open_gateway):
    endpoint.script(Hang("def"))
    gateway = open_gateway(budget={"seconds": 0.5})
    for _ in range(2):
        with pytest.raises(BudgetError, match=r"0\.5 seconds"):
            await say(gateway)
    assert gateway.usage.calls <= 1


async def test_time_between_calls_is_free(endpoint, open_gateway):
    endpoint.script("ok")
    gateway = open_gateway(budget={"seconds": 2})
    await say(gateway)
    await asyncio.sleep(2)
    assert (await say(gateway)).text == "ok"


async def test_new_settings_reach_only_new_runs(endpoint, heard):
    endpoint.script(lambda body: body["model"])
    models = Models(UserSettings(base_url=endpoint.url, model="old"))
    under_way = models.open(heard)
    models.configure(UserSettings(base_url=endpoint.url, model="new"))
    replies = [await say(under_way), await say(models.open(heard))]
    await models.close()
    assert [reply.text for reply in replies] == ["old", "new"]


def test_opening_and_describing_import_nothing_heavy():
    program = """
import sys
from techlead.core.user_settings import UserSettings
from techlead.llm.models import Models
for url in (None, "openai"):
    models = Models(UserSettings(base_url=url))
    models.open(None)
    print(models.describe()[1])
print(sys.modules.keys() & {"openai", "instructor", "tiktoken", "httpx2", "numpy", "xllamacpp"})
"""
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert output.splitlines() == ["this machine (embedded)", "api.openai.com", "set()"]
