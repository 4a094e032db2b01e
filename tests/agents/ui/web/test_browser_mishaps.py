"""Restarts, second tabs, reloads and slips of the finger lose no game, and lead to no dead end."""

from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import expect

from browsing import PHONE, await_turn, button, cards, deal, finish_round

pytestmark = pytest.mark.slow

HELD_BOT = """
import pathlib, time

def wait(what):
    if pathlib.Path("hold").exists():
        print(what, flush=True)
    while pathlib.Path("hold").exists():
        time.sleep(0.02)

class Bot:
    def reset(self, seat, rules, seed):
        wait("sitting down")

    def act(self, view):
        wait("thinking")
        return view.legal_moves()[0]
"""
THREE_OF_CLUBS = "#hand-0 [data-card='32']"  # takes nothing


@pytest.fixture
def hold(tmp_path):
    """While this file is there, bot.py:Bot says what it is doing, and goes no further."""
    (tmp_path / "bot.py").write_text(HELD_BOT)
    return tmp_path / "hold"


def await_thought(page, server, hold):
    hold.touch()
    with page.expect_request("**/advance"):
        page.click(THREE_OF_CLUBS)
    assert server.stdout.readline() == "thinking\n"


def state_of(page):
    address = f"{page.url}api/games/{page.evaluate('history.state.game')}"
    return lambda: httpx.get(address, timeout=None, trust_env=False).json()


def test_after_a_restart_the_page_says_that_the_game_has_ended_and_offers_another(serve, visit):
    server = serve("expert")
    page = deal(visit(server))
    server.kill()
    server.wait()
    page.click(THREE_OF_CLUBS)
    expect(page.locator("#alert")).to_contain_text("the server doesn't answer")

    serve("expert", f"--port={urlsplit(server.address).port}")
    button(page, "Try again").click()
    expect(page.locator("#status")).to_contain_text("The game has ended")
    expect(page.locator("#actions button")).to_have_text(["New game"])
    expect(page.locator("#alert")).to_be_hidden()
    page.reload()
    expect(page.locator("#new-note")).to_contain_text("The game has ended")
    deal(page).click(THREE_OF_CLUBS)
    await_turn(page, 2)


def test_a_second_tab_joins_a_game_only_when_asked_and_the_first_is_told(serve, visit, hold):
    server = serve("bot.py:Bot")
    first = deal(visit(server))
    await_thought(first, server, hold)
    second = visit(server)
    expect(second.locator("#new-note")).to_contain_text("Another tab has a game under way")
    hold.unlink()
    await_turn(first, 2)
    expect(first.locator("#alert")).to_be_hidden()
    assert cards(second, "#felt") == ()

    hand = cards(first, "#hand-0")
    button(second, "Move it here").click()
    await_turn(second, 2)
    assert cards(second, "#hand-0") == hand
    expect(first.locator("#status")).to_have_text("This game has moved to another tab.")
    expect(first.locator("#hand-0 button")).to_have_count(0)
    button(first, "Play here").click()
    expect(second.locator("#status")).to_have_text("This game has moved to another tab.")
    expect(first.locator("#hand-0 button")).to_have_count(2)


def test_a_reload_while_a_bot_thinks_shows_its_move_and_no_error(serve, visit, hold):
    server = serve("bot.py:Bot")
    page = deal(visit(server))
    await_thought(page, server, hold)
    with page.expect_request("**/advance"):
        page.reload()
    hold.unlink()
    page.wait_for_selector("#actions button")
    expect(page.locator("#alert")).to_be_hidden()
    expect(page.locator("#log li")).to_have_count(2)


def test_only_a_deal_that_is_confirmed_and_not_cancelled_ends_a_game(serve, visit, hold):
    server = serve("bot.py:Bot")
    page = deal(visit(server))
    hand, state = cards(page, "#hand-0"), state_of(page)
    page.click("#open-new")
    expect(page.locator("#new-note")).to_contain_text("Dealing ends the game under way")
    expect(button(page, "Keep it")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#open-new")).to_be_focused()

    hold.touch()
    page.click("#open-new")
    with page.expect_request("**/api/games"):
        button(page, "End it and deal").click()
    assert server.stdout.readline() == "sitting down\n"
    with page.expect_event("requestfailed"):
        button(page, "Keep it").click()
    hold.unlink()
    assert cards(page, "#hand-0") == hand and state()["record"] is None

    page.click("#open-new")
    with page.expect_response("**/end"):
        button(page, "End it and deal").click()
    assert cards(page, "#hand-0") != hand and state()["record"]


def test_taps_on_hint_play_nothing_and_the_whole_of_a_row_plays_its_move(serve, visit):
    page, held = deal(visit(serve("expert"), PHONE)), []
    page.evaluate("scrollTo(0, 0)")
    page.route("**/hint", lambda route: held.append(route))
    state, places = state_of(page), ("#ask-hint", "#hand-0")
    boxes = [page.locator(place).bounding_box() for place in places]
    finger = boxes[0]["x"] + boxes[0]["width"] / 2, boxes[0]["y"] + boxes[0]["height"] / 2
    with page.expect_request("**/hint"):
        page.touchscreen.tap(*finger)
    page.touchscreen.tap(*finger)
    expect(page.locator("#ranking")).to_contain_text("Thinking")
    expect(page.locator("#ranking")).to_be_in_viewport(ratio=1)

    (route,) = held
    route.continue_()
    expect(page.locator("#hint tbody tr").first).to_be_in_viewport(ratio=1)
    assert [page.locator(place).bounding_box() for place in places] == boxes
    page.touchscreen.tap(*finger)
    assert state()["scene"]["plays"] == []

    best = page.locator(".card:has(.tag)")
    marked = sorted(int(card.get_attribute("data-card")) for card in best.all())
    page.tap("#hint tbody tr:first-child td:last-child")
    await_turn(page, 2)
    play = state()["scene"]["plays"][0]
    assert sorted([play["card"], *play["take"]]) == marked


def test_enter_twice_on_next_round_plays_no_card(serve, visit):
    page = deal(visit(serve("expert")))
    finish_round(page)
    expect(button(page, "Next round")).to_be_focused()
    page.keyboard.press("Enter")
    page.wait_for_selector("#ask-hint")
    page.keyboard.press("Enter")
    assert page.inner_text("#status") == "Your turn: play a card."
    assert page.locator("#hand-0:focus button").count() == 3
