"""The whole table as one picture, with every hand shown: the `rgb_array` render mode."""

import functools
import math

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from .._engine.cards import COINS
from .._game.cards import Cards
from .._game.game import Game
from .._support.arrays import Array
from .cards import HEIGHT, WIDTH
from .palette import GOLD, INK, PAPER
from .raster import card_image

_SIZE = (960, 720)
_SEAT = (420, 176)
_TABLE = (150, 236, 780, 248)  # left, top, width, height
_HAND_CARD, _TABLE_CARD, _SMALL_CARD, _GAP = 76, 104, 46, 8
_PANEL, _FAINT = "#123f2d", "#b5d3c0"
# Each seat's top left corner, so that play goes counter-clockwise and partners sit across.
_CORNERS = {
    2: ((270, 508), (270, 36)),
    3: ((270, 508), (500, 36), (40, 36)),
    4: ((40, 508), (500, 508), (500, 36), (40, 36)),
}


def draw_table(game: Game) -> Array:
    """Return the position as uint8[720, 960, 3]."""
    image = _felt().copy()
    for seat, corner in enumerate(_CORNERS[game.rules.players]):
        _draw_seat(image, game, seat, *corner)
    _draw_deck(image, game)
    _draw_table_cards(image, game.table)
    return np.array(image)


@functools.cache
def _felt() -> Image.Image:
    glow = ImageOps.colorize(Image.radial_gradient("L"), "#2b8659", "#14513a").resize(_SIZE)
    image, cloth = Image.new("RGB", _SIZE, "#5a3419"), Image.new("L", _SIZE)
    edge = (14, 14, _SIZE[0] - 15, _SIZE[1] - 15)
    ImageDraw.Draw(cloth).rounded_rectangle(edge, 28, 255)
    image.paste(glow, mask=cloth)
    ImageDraw.Draw(image).rounded_rectangle(edge, 28, outline="#c79a4b", width=2)
    return image


@functools.lru_cache(maxsize=256)
def _label(text: str, size: int) -> Image.Image:
    """Return text as a mask. Setting type is slower than all else here, and labels repeat."""
    font = ImageFont.load_default(size)
    mask = Image.new("L", (math.ceil(font.getlength(text)) + 1, 2 * size))
    ImageDraw.Draw(mask).text((0, 0), text, 255, font)
    return mask


def _write(
    image: Image.Image, text: str, x: int, y: int, size: int, colour: str, align: float = 0
) -> None:
    """Write text from x onwards, or about it (`align` 0.5), or up to it (1)."""
    mask = _label(text, size)
    image.paste(colour, (round(x - align * mask.width), y), mask)


def _lay(image: Image.Image, card: int | None, x: float, y: float, width: int) -> None:
    picture = card_image(card, width)
    image.paste("#0d3524", (round(x) + 1, round(y) + 2), picture)
    image.paste(picture, (round(x), round(y)), picture)


def _draw_seat(image: Image.Image, game: Game, seat: int, x: int, y: int) -> None:
    side, right = seat % game.rules.sides, x + _SEAT[0]
    to_move, won = seat == game.turn and not game.over, side in game.winners
    pen = ImageDraw.Draw(image)
    pen.rounded_rectangle((x, y, right, y + _SEAT[1]), 14, _PANEL, GOLD, 3 * (to_move or won))
    marks = {f"team {side}": game.rules.teams, "dealer": seat == game.dealer}
    notes = [note for note, shown in marks.items() if shown]
    _write(image, ", ".join([f"Seat {seat}", *notes]), x + 14, y + 12, 19, PAPER)
    _write(image, f"Score {game.scores[side]}", right - 14, y + 12, 19, PAPER, 1)
    if to_move or won:
        pen.rounded_rectangle((right - 180, y + 12, right - 112, y + 35), 11, GOLD)
        _write(image, "wins" if won else "to play", right - 146, y + 14, 15, INK, 0.5)
    for i, card in enumerate(game.hands[seat]):
        _lay(image, card, x + 14 + i * (_HAND_CARD + _GAP), y + 46, _HAND_CARD)

    pile, left = game.piles[side], x + 274
    coins = sum(COINS >> card & 1 for card in pile)
    for i, (name, count) in enumerate(
        (("cards", len(pile)), ("coins", coins), ("escobas", game.escobas[side]))
    ):
        _write(image, f"{name} {count}", right - 14, y + 46 + 21 * i, 15, _FAINT, 1)
    if pile:
        _lay(image, None, left, y + 46, _SMALL_CARD - 8)
    if last := dict(game.moves).get(seat):
        _write(image, "played", left, y + 122, 15, _FAINT)
        _write(image, _shortened(str(last)), left, y + 141, 17, PAPER)


def _shortened(text: str) -> str:
    return text if len(text) <= 14 else f"{text[:11]}..."


def _draw_deck(image: Image.Image, game: Game) -> None:
    for layer in range(math.ceil(game.cards_left / 8)):
        _lay(image, None, 44 + 2 * layer, 296 - 2 * layer, _HAND_CARD)
    caption = "game over" if game.over else f"deck {game.cards_left}"
    _write(image, caption, 84, 422, 17, PAPER, 0.5)


def _draw_table_cards(image: Image.Image, cards: Cards) -> None:
    """Lay the cards in centred rows, as large as fits."""
    left, top, room_x, room_y = _TABLE
    for width in range(_TABLE_CARD, 0, -4):
        step_x, step_y = width + _GAP, width * HEIGHT / WIDTH + _GAP
        rows = math.ceil(len(cards) / (room_x // step_x))
        if rows * step_y <= room_y + _GAP:
            break
    for row in range(rows):
        in_row = cards[row * len(cards) // rows : (row + 1) * len(cards) // rows]
        row_width = len(in_row) * step_x - _GAP
        x = max(left, (_SIZE[0] - row_width) / 2)
        y = top + (room_y + _GAP - rows * step_y) / 2 + row * step_y
        for i, card in enumerate(in_row):
            _lay(image, card, x + i * step_x, y, width)
