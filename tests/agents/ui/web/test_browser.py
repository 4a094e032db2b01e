"""The page in real headless Chromium, against a real `escoba serve`."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from escoba_env import Game, Move, Rules
from escoba_env.records import Record, read_records

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
# One call: the marks go when the server answers, which may be between a look and a click.
PICK_IF_OFFERED = """() => {
    const card = document.querySelector("#table [data-mark=offered]");
    card?.click();
    return card !== null;
}"""
PATIENCE = 180_000  # milliseconds: on a cold cache the first hint waits for the compiler


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if "CI" in os.environ else pytest.skip)("chromium isn't on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def page(browser):
    """In the first game of seed 1 the person leads, holding 2o 4o 3b to 7o 7c 2b 4b."""
    words = ["serve", "expert", "--port", "0", "--seed", "1", "--rounds", "1"]
    command, problems = [sys.executable, "-m", "escoba_agents", *words], []
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        browser.new_context() as context,
    ):
        try:
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            page = context.new_page()
            page.set_default_timeout(PATIENCE)
            page.on("console", lambda m: m.type in ("error", "warning") and problems.append(m.text))
            page.on("pageerror", lambda error: problems.append(error))
            page.on("request", lambda r: address[:-1] in r.url or problems.append(r.url))
            page.goto(address)
            yield page
        finally:
            server.kill()
    assert problems == []


def cards(page, place):
    found = page.eval_on_selector_all(f"{place} [data-card]", "all => all.map(c => c.dataset.card)")
    return tuple(sorted(map(int, found)))


def await_turn(page, plays):
    """Wait until the log has this many plays and the page asks for the person."""
    page.wait_for_selector(f"body:has(#log li:nth-child({plays})) #actions button")


def test_a_round_is_played_reloaded_saved_and_studied(page, tmp_path):
    page.click("#deal")
    page.select_option("#pace", "0")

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
        page.click("#hand-0 button >> nth=0")
        while page.evaluate(PICK_IF_OFFERED):
            pass

    with page.expect_download() as download:
        page.get_by_role("button", name="Save record").click()
    download.value.save_as(tmp_path / "game.jsonl")
    (record,) = read_records(tmp_path / "game.jsonl")
    assert record.moves[0] == chosen
    expect(page.locator("#sheet tfoot tr:last-child td")).to_have_text(
        list(map(str, record.scores))
    )
    expect(page.locator("#sheet tbody tr:last-child img")).to_have_count(8)  # both primes

    page.click("#study-game")
    page.wait_for_selector("#losses li")
    for number, (position, move) in enumerate(record.replay()):
        if number == 20:
            page.reload()
            page.wait_for_selector("#losses li")
        assert (cards(page, "#hand-0"), cards(page, "#hand-1")) == position.hands
        assert cards(page, "#table") == position.table
        assert page.get_attribute("[data-mark=played]", "data-card") == str(move.card)
        assert re.search("only move|best|Loses", page.inner_text("#verdict .grade"))
        assert page.locator(".escobas img").count() == sum(position.escobas)
        page.keyboard.press("ArrowRight")
    expect(page.locator("#sheet")).to_be_visible()


def test_a_phone_plays_by_keyboard_and_opens_a_record_whose_names_are_markup(page, tmp_path):
    page.set_viewport_size({"width": 360, "height": 700})
    page.wait_for_selector("#deal:focus")
    page.keyboard.press("Enter")
    page.wait_for_selector("#hand-0 button:focus")
    for key in ("Enter", "Escape", "ArrowRight", "Enter", "Enter"):  # 2o, no: 4o, with the 7o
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
    page.click("#open-study")
    page.set_input_files("[name=file]", file)
    page.fill("[name=number]", "3")
    page.click("#open-record")
    expect(page.locator("#study-form .problem")).to_have_text("The file has 2 games.")
    page.fill("[name=number]", "2")
    page.click("#open-record")
    page.wait_for_selector("#losses li")
    expect(page.locator(".south .plate .name")).to_have_text(names[0])
    assert page.evaluate("document.documentElement.scrollWidth") == 360
