"""A review's squiggle, hover and quick fixes."""

import pytest
from playwright.sync_api import expect

from tests.e2e.samples import fenced
from tests.support.money import MENDED, PRICES, QUOTE, REASON, RULES, money_judge

pytestmark = pytest.mark.e2e
TEXT_UNDER = """squiggle => {
    const box = squiggle.getBoundingClientRect(), y = box.top + box.height / 2;
    const from = document.caretRangeFromPoint(box.left + 1, y);
    const to = document.caretRangeFromPoint(box.right - 1, y);
    from.setEnd(to.startContainer, to.startOffset);
    return from.toString();
}"""


def test_a_finding_is_shown_on_its_quote_and_fixed(editor, model):
    (editor.project / "billing").mkdir()
    (editor.project / "billing" / "techlead.toml").write_text(RULES)
    file = editor.open("billing/prices.py", PRICES)
    model.script_structured(money_judge)
    model.script("Floats **round**. ![a](http://127.0.0.1:9/a.png)", fenced(MENDED))
    editor.command("Tech Lead: Review")

    squiggle = editor.source.locator(".squiggly-error")
    expect(squiggle).to_have_count(1)
    assert squiggle.evaluate(TEXT_UNDER) == QUOTE
    squiggle.hover(force=True)
    hover = editor.page.locator(".monaco-hover:visible")
    expect(hover).to_contain_text(REASON)
    expect(hover).to_contain_text("Money is never a float.")
    expect(hover.get_by_text("Quick Fix...")).to_be_visible()
    editor.screenshot("review")

    hover.get_by_text("Quick Fix...").click()
    fixes = editor.page.locator(".action-widget .monaco-list-row.action")
    expect(fixes.filter(has_text="Ignore money on this line")).to_be_visible()
    editor.screenshot("quick-fixes")
    editor.choose_in_lightbulb(fixes.filter(has_text="Explain money"))
    expect(editor.thread.body.locator("strong").last).to_have_text("round")
    expect(editor.thread.body.locator("img, a:text-is('a')")).to_have_count(0)
    expect(editor.tabs).to_have_count(1)
    editor.screenshot("explained")

    squiggle.hover(force=True)
    hover.get_by_text("Quick Fix...").click()
    editor.choose_in_lightbulb(fixes.filter(has_text="Fix with Tech Lead"))
    editor.thread.press("Accept")
    expect(squiggle).to_have_count(0)
    assert editor.save(file) == PRICES.replace(QUOTE, "cents")
