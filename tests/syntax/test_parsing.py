"""Parsing from several threads."""

import gc
import time
from concurrent.futures import ThreadPoolExecutor

from techlead.syntax.parsing import parse_python


def test_threads_may_parse_while_the_collector_holds_one_up():
    def give_way(*_):
        time.sleep(0.001)

    text = "def f(x):\n    if x:\n        return [(x + 1, [x])]\n" * 60
    gc.callbacks.append(give_way)
    try:
        with ThreadPoolExecutor(4) as pool:
            trees = list(pool.map(parse_python, [text] * 8))
    finally:
        gc.callbacks.remove(give_way)
    assert [len(tree.body) for tree in trees] == [60] * 8
