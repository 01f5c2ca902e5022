"""A fee with a right and a wrong change to it, and a function with a bug."""

FEE = """\
def fee(total: int, express: bool) -> int:
    if express:
        return 900
    if total >= 2000:
        return 0
    return 350
"""
RAISED = FEE.replace("350", "400")
NEVER_FREE = RAISED.replace("return 0", "return 400")
REQUEST = "The standard fee is now 400"

PAGES = '''\
def page_count(items, size):
    """How many pages the items need. The last page may be partly filled."""
    return items // size
'''
MENDED_PAGES = PAGES.replace("items // size", "-(-items // size)")
SUSPECT = {
    "line": "return items // size",
    "problem": "A partly filled last page is not counted.",
    "rests_on": "docstring",
    "quote": "The last page may be partly filled.",
    "test": "def test_last_page():\n    assert page_count(11, 10) == 2\n",
    "fails_with": "AssertionError",
}
