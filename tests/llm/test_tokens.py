"""Counting tokens."""

import hashlib
import inspect
import re

import pytest
from tiktoken_ext import openai_public

from techlead.llm import tokens


def test_any_text_can_be_counted():
    assert tokens.count_tokens("") == 0
    assert tokens.count_tokens("<|endoftext|> \ud800") > 0
    assert 600 <= tokens.count_tokens("total = price * count\n" * 100) <= 800


@pytest.mark.parametrize("files", [[], [tokens._TABLE_NAME]], ids=["missing", "damaged"])
def test_tiktoken_is_not_asked_for_a_table_that_it_would_fetch(tmp_path, monkeypatch, files):
    asked = []
    monkeypatch.setattr("tiktoken.get_encoding", asked.append)
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path))
    for name in files:
        (tmp_path / name).write_text("damaged")
    table = tokens.LocalTable()
    table.loading.join()
    assert (table.encode, asked) == (None, [])


def test_the_table_that_is_checked_is_the_one_that_tiktoken_wants():
    source = inspect.getsource(getattr(openai_public, tokens._ENCODING))
    [url] = re.findall(r'"(https://.*?)"', source)
    assert hashlib.sha1(url.encode()).hexdigest() == tokens._TABLE_NAME
    assert tokens._TABLE_SHA256 in source
