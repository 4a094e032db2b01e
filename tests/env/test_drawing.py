from xml.etree import ElementTree

import numpy as np
import pytest

from escoba_env import Game, Rules
from escoba_env._drawing.cards import HEIGHT, WIDTH, back, face
from escoba_env._drawing.picture import draw_table
from escoba_env._drawing.raster import card_image
from escoba_env._drawing.suits import SIGNS
from escoba_env._drawing.svg import card_svg


def copies(card, width, picture):
    """Count the places where the middle of a card's image appears, pixel for pixel."""
    image = np.array(card_image(card, width))[8:-8, 8:-8, :3]
    height, width, _ = image.shape
    rarest = np.unravel_index(image.sum(axis=2).argmin(), (height, width))
    corners = np.argwhere((picture == image[rarest]).all(axis=2)) - rarest
    return sum(np.array_equal(picture[y : y + height, x : x + width], image) for y, x in corners)


def test_every_card_looks_different_even_in_grey():
    looks = {card_image(card, 40).convert("L").tobytes() for card in [*range(40), None]}
    assert len(looks) == 41


def test_no_shape_leaves_its_card():
    for drawing in [back(), *map(face, range(40))]:
        points = np.array([point for shape in drawing for point in shape.points])
        assert 0 <= points.real.min() < points.real.max() <= WIDTH
        assert 0 <= points.imag.min() < points.imag.max() <= HEIGHT


@pytest.mark.parametrize("suit", range(4))
def test_a_card_has_as_many_signs_as_its_value_and_a_picture_card_has_one(suit):
    def signs(card):
        kinds = [(shape.fill, len(shape.points)) for shape in face(card)]
        sign = [(shape.fill, len(shape.points)) for shape in SIGNS[suit]]
        return sum(kinds[i : i + len(sign)] == sign for i in range(len(kinds)))

    assert [signs(10 * suit + rank) for rank in range(10)] == [1, 2, 3, 4, 5, 6, 7, 1, 1, 1]


def test_the_svg_holds_the_shapes_that_pillow_paints():
    for card in range(40):
        fills = [element.get("fill") for element in ElementTree.fromstring(card_svg(card))]
        assert fills == [shape.fill or "none" for shape in face(card)]


@pytest.mark.parametrize("rules", [Rules(2), Rules(3), Rules(4), Rules(4, teams=True)], ids=str)
def test_the_picture_shows_every_hand_and_the_table(rules):
    game = Game(rules, seed=1)
    picture = draw_table(game)
    assert [copies(card, 76, picture) for hand in game.hands for card in hand] == [1, 1, 1] * len(
        game.hands
    )
    assert [copies(card, 104, picture) for card in game.table] == [1, 1, 1, 1]


def test_a_crowded_table_hides_no_card():
    evens = range(1, 40, 2)
    game = Game.from_position(
        hands=["Ao Ac Ae", "3o 3c 3e"], table=evens, piles=["5o 5c", ""], seed=0
    )
    picture = draw_table(game)
    assert [copies(card, 68, picture) for card in evens] == [1] * 20


def test_each_move_makes_a_new_picture_of_the_same_size():
    game = Game(Rules(3, rounds=1), seed=2)
    pictures = [draw_table(game)]
    while not game.over:
        game.play(game.legal_moves()[0])
        pictures.append(draw_table(game))
    assert {(picture.shape, picture.dtype.name) for picture in pictures} == {
        ((720, 960, 3), "uint8")
    }
    assert len({picture.tobytes() for picture in pictures}) == 37
