"""A small project under review, and a scripted judge that reads the code it is sent."""

from collections.abc import Callable

from tests.support.verdicts import all_pass

MONEY = """
[[rules]]
id = "money"
text = "Money is never a float."
"""
SHOP = """\
RATE = 2


def label(price):
    return "é🛒", float(price)


class Cart:
    def total(self):
        return sum(self.prices)
"""


def code_sent(body: dict) -> str:
    return body["messages"][-1]["content"]


def objects_to(*quotes: str, reason: str = "A float.") -> Callable[[dict], dict]:
    """A judge for whom each of `quotes` breaks `money`, in any code that holds it."""

    def reply(body: dict) -> dict:
        found = [{"quote": q, "reason": reason} for q in quotes if q in code_sent(body)]
        return all_pass(body) | ({"money": found} if found else {})

    return reply


def places(result) -> list[tuple[str, int]]:
    return [(finding["path"], finding["line"]) for finding in result.json["findings"]]


def unreviewed(result) -> dict[str, str]:
    return {file["path"]: file["reason"] for file in result.json["unreviewed"]}
