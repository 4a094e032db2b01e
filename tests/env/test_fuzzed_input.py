"""Whatever is given as cards, a move or a position, the outcome is right or a clear error."""

import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reference
from escoba_env import Game, Move, Rules, card_name, parse_cards
from playouts import every_lineup, names, played_out, positions, snapshot

seeded = settings(max_examples=300, derandomize=True, deadline=None, database=None)
PIECES = [*"0123456789ajhkscrAoebOB ,+;\n\ufeff\u00e9", " de ", " of ", "rey", "oros", "7o ", "Kb "]
TEXTS = st.text(max_size=12) | st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
JUNK = [None, -1, 0, 1, 2, 3, 40, 2**70, 1.5, True, "", "7o", b"\1", [], [[]], [0, 0], {}, {0, 1}]
JUNK += [np.array(1), np.zeros((2, 2)), np.arange(2), float("nan"), [None, None], ["7o", 5]]
OUR_WORDS = "must|can't|twice|no card|no place|left for|never under|already won|names the card"


@seeded
@given(TEXTS)
def test_any_text_is_cards_or_a_clear_error(text):
    try:
        cards = parse_cards(text)
    except ValueError:
        with pytest.raises(ValueError, match=r"no card|twice"):
            Move.parse(text)
    else:
        assert len(set(cards)) == len(cards) <= len(text) // 2
        assert parse_cards(" ".join(map(card_name, cards))) == cards
        assert not cards or Move.parse(text) == Move(cards[0], cards[1:])


def test_a_move_is_accepted_just_when_the_reference_allows_it():
    rng, outcomes = random.Random(0), Counter()
    for game in positions(Game(Rules(rounds=4), seed=0)):
        hand, before = game.hands[game.turn], snapshot(game)
        legal = reference.legal_moves(names(hand), names(game.table))
        for _ in range(12):
            card = rng.choice([*hand, *hand, rng.randrange(40)])
            take = {other for other in game.table if rng.random() < 0.4}
            move, trial = (
                Move(card, take | {rng.randrange(40)} if rng.random() < 0.1 else take),
                game.copy(),
            )
            allowed = (card_name(card), frozenset(names(move.take))) in legal
            outcomes[allowed] += 1
            if allowed:
                trial.play(move)
            else:
                with pytest.raises(ValueError, match="illegal move"):
                    trial.play(move)
                assert snapshot(trial) == before
    assert min(outcomes.values()) > 200


def spoil(position, rng):
    """Change one thing: move a card, drop an argument, or put junk in its place."""
    field, sets = (
        rng.choice(list(position)),
        [position["table"], *position["hands"], *position["piles"]],
    )
    if rng.random() < 0.5:
        source = rng.choice([cards for cards in sets if cards])
        rng.choice([*sets, []]).append(source.pop() if rng.random() < 0.9 else source[0])
    elif rng.random() < 0.3 and field != "hands":
        del position[field]
    else:
        position[field] = rng.choice(JUNK)


@every_lineup
def test_a_spoilt_position_is_refused_clearly_or_plays_to_a_sound_end(table):
    rules, rng, outcomes = Rules(**table, rounds=1), random.Random(1), Counter()
    for game in positions(Game(rules, seed=1)):
        for _ in range(20):
            fields = ("escobas", "scores", "turn", "dealer", "last_capturer")
            position = {field: getattr(game, field) for field in fields} | {
                "hands": list(map(list, game.hands)),
                "piles": list(map(list, game.piles)),
                "table": list(game.table),
                "deck": None,
                "rounds_played": 0,
                "seed": 0,
            }
            spoil(position, rng)
            try:
                spoilt = Game.from_position(rules, **position)
            except (TypeError, ValueError) as error:
                assert any(words in str(error) for words in OUR_WORDS.split("|")), error
                outcomes["refused"] += 1
            else:
                assert spoilt.hand_sizes == tuple(map(len, spoilt.hands))
                assert spoilt.view().sample(np.random.default_rng(0)).view() == spoilt.view()
                played_out(spoilt)
                assert sorted(sum(spoilt.piles, spoilt.table)) == list(range(40))
                outcomes["played"] += 1
    assert min(outcomes["refused"], outcomes["played"]) > 100
