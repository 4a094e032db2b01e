"""A game from the deal to its study, in real headless Chromium against a real `escoba serve`."""

import re

import pytest
from playwright.sync_api import expect

from browsing import await_turn, cards, choose_file, deal, play_a_card
from escoba_env import Game, Move, Rules
from escoba_env.records import Record, read_records

pytestmark = pytest.mark.slow


def test_a_round_is_played_reloaded_saved_and_studied(serve, visit, tmp_path):
    page = deal(visit(serve("expert", "--rounds", "1")))
    page.click("#ask-hint")
    page.wait_for_selector("#hint table")
    expect(page.locator("#hint tbody tr")).to_have_count(5)

    chosen = Move.parse("4o+7c+4b")  # the 4 of coins could take the other seven instead
    page.click(f"#hand-0 [data-card='{chosen.card}']")
    expect(page.locator("#table button")).to_have_count(3)
    page.click(f"#table [data-card='{chosen.take[0]}']")

    for plays in range(2, 36, 2):
        await_turn(page, plays)
        if plays == 18:
            before = page.inner_html("#felt"), page.inner_html("#log")
            page.reload()
            await_turn(page, plays)
            assert (page.inner_html("#felt"), page.inner_html("#log")) == before
        assert cards(page, "#hand-1") == ()
        play_a_card(page)

    with page.expect_download() as download:
        page.get_by_role("button", name="Save record").click()
    download.value.save_as(tmp_path / "game.jsonl")
    (record,) = read_records(tmp_path / "game.jsonl")
    assert record.moves[0] == chosen
    expect(page.locator("#sheet tfoot tr:last-child td")).to_have_text(
        list(map(str, record.scores))
    )
    expect(page.locator("#sheet tbody tr:last-child img")).to_have_count(8)  # both primes

    page.get_by_role("button", name="Study it").click()
    page.wait_for_selector("#verdict .grade")
    for number, (position, move) in enumerate(record.replay()):
        if number == 20:
            page.reload()
            page.wait_for_selector("#verdict .grade")
        assert (cards(page, "#hand-0"), cards(page, "#hand-1")) == position.hands
        assert cards(page, "#table") == position.table
        assert page.get_attribute("[data-mark=played]", "data-card") == str(move.card)
        assert re.search("only move|best|Loses", page.inner_text("#verdict .grade"))
        assert page.locator(".escobas img").count() == sum(position.escobas)
        page.keyboard.press("ArrowRight")
    expect(page.locator("#sheet")).to_be_visible()


def test_a_phone_plays_by_keyboard_and_opens_a_record_named_in_markup(serve, visit, tmp_path):
    page = visit(serve("expert"), (360, 700))
    page.wait_for_selector("#deal:focus")
    page.keyboard.press("Enter")
    page.wait_for_selector("#hand-0:focus")
    # The 2o; no, the 4o, with the 7o.
    for key in ("ArrowRight", "Enter", "Escape", "ArrowRight", "Enter", "Enter"):
        page.keyboard.press(key)
    page.wait_for_selector("#status:has-text('expert')")
    await_turn(page, 2)
    first = page.locator("#log li:last-child").get_by_role("img")
    labels = [chip.get_attribute("aria-label") for chip in first.all()]
    assert labels == ["4 of coins", "7 of coins", "4 of clubs"]
    expect(page.locator("#hand-0 button:focus")).to_have_count(1)

    names = ["<img src=x onerror=alert(1)>", "José", "a" * 500, "</div>"]
    line = Record.from_game(Game(Rules(4), seed=0), names).to_json()
    file = tmp_path / "two games.jsonl"
    file.write_bytes(f"not this one\r\n\r\n{line}\r\n".encode("utf-16"))
    choose_file(page, file)
    page.click("[aria-label='Open game 1']")
    expect(page.locator("#study-dialog .problem")).to_contain_text("plain text")
    expect(page.locator("[aria-label='Open game 1']")).to_be_focused()
    page.click("[aria-label='Open game 2']")
    expect(page.locator(".south .plate .name")).to_have_text(names[0])
    assert page.evaluate("document.documentElement.scrollWidth") == 360
