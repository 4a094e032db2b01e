"""The form for a newcomer, and the table on small screens with long names."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from browsing import PHONE, SIDEWAYS, SMALL_WINDOW, deal, finish_round

pytestmark = pytest.mark.slow

RUN = Path(__file__).parents[3] / "samples" / "training" / "run_v1"
# Whatever lies on top at the middle of each element is a part of it.
HIDDEN = """all => all.filter((element) => {
    const { x, y, width, height, bottom } = element.getBoundingClientRect();
    const top = document.elementFromPoint(x + width / 2, y + height / 2);
    return bottom > innerHeight || !element.contains(top);
}).map((element) => element.outerHTML)"""
COME_TO_REST = """async () => {
    scrollTo(0, 0);
    document.getAnimations().forEach((animation) => animation.finish());
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
}"""
CUT = "all => all.filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.textContent)"


def test_the_form_leads_to_the_rules_offers_only_able_agents_and_remembers(serve, visit):
    page = visit(serve(f"mine={RUN}"), PHONE)
    page.click("#form-rules")
    expect(page.locator("#rules-dialog figure b")).to_have_text(
        ["coins", "cups", "swords", "clubs"]
    )
    page.keyboard.press("Escape")
    expect(page.locator("#form-rules")).to_be_focused()

    seats = page.locator("#opponents select")
    expect(seats).to_have_value("mine")
    page.select_option("[name=table]", "3")
    expect(page.locator("#opponents [value=mine]")).to_have_count(0)
    seats.nth(0).select_option("random")
    seats.nth(1).select_option("greedy")
    page.fill("[name=count]", "11")
    deal(page).reload()
    page.click("#open-new")
    expect(page.locator("#new-dialog")).to_be_visible()
    fields = page.locator("#new-form :is(select, input)")
    assert [it.input_value() for it in fields.all()] == [
        "3",
        "random",
        "greedy",
        "11",
        "target",
        "ranked",
    ]


def test_small_screens_show_the_hand_the_whole_sheet_and_where_names_differ(serve, visit):
    bots = [f"a_student_of_this_class_{name}=greedy" for name in ("Ana", "Bea", "Eva")]
    page = visit(serve(*bots, "--players=4"))
    for seat in range(3):
        page.locator("#opponents select").nth(seat).select_option(index=seat)
    deal(page)

    def check(what):
        for width, height in (PHONE, SIDEWAYS, SMALL_WINDOW):
            page.set_viewport_size({"width": width, "height": height})
            page.evaluate(COME_TO_REST)
            assert page.locator(what).evaluate_all(HIDDEN) == [], width
            ends = page.locator(":is(#score, #felt) .name > :last-child")
            assert ends.evaluate_all(CUT) == [], width
            assert page.evaluate("document.documentElement.scrollWidth") == width

    check("#felt :is(.card, .plate, #actions button), #score .score")
    finish_round(page)
    check("#sheet tr, #actions button")
