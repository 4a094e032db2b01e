import random

import pytest

import reference
from escoba_env import Rules, Score, score_round
from playouts import PRIMES, every_lineup, names


@pytest.mark.parametrize(
    ("first", "second", "winners"),
    [
        ("7o 7c 6e 5b", "Ao Ac 7e 7b", (0, 0, 0, None)),
        ("7o 7c 6e Ab", "6o 5c 7e 7b", (0, 1, 0, None)),
        ("7o 7c 7e Kb", "6o 6c 6e 7b", (0, 0, 1, 0)),
        ("7o 7c 7e", "6o 6c 6e 7b", (1, 1, 1, 0)),
        ("7o 7c 6e Kb", "6o Jc 7e 7b", (None, None, None, None)),
        ("7o 7c 7e", "6o 6c 7b", (None, None, None, 0)),
    ],
)
def test_each_prime_rule_has_its_winner(first, second, winners):
    scores = [score_round([first, second], [0, 0], Rules(prime=prime)) for prime in PRIMES]
    assert tuple(score.prime for score in scores) == winners


def test_a_point_for_each_escoba_and_each_award():
    score = score_round(["7o 2c 2e 2b", "Ao 2o 3c 4c 5c"], [2, 1])
    assert score == Score((4, 3), (2, 1), cards=1, coins=1, seven_of_coins=0, prime=0)


def test_a_tie_for_the_lead_scores_for_nobody():
    assert score_round(["Ao 2c", "2o 3c", "4c"], [0, 0, 0], Rules(3)).points == (0, 0, 0)


def test_the_sole_leader_needs_no_majority():
    piles = ["Ao 2o 2c", "3o 3c", "4o 4c", "5o 5c"]
    assert score_round(piles, [0] * 4, Rules(4)).points == (2, 0, 0, 0)


@every_lineup
@pytest.mark.parametrize("prime", PRIMES)
def test_random_piles_score_as_in_the_reference(table, prime):
    rules, rng = Rules(**table, prime=prime), random.Random(0)
    for _ in range(200):
        cards = rng.sample(range(40), rng.randint(0, 40))
        owners = [rng.randrange(rules.sides) for _ in cards]
        piles = [
            [card for card, owner in zip(cards, owners, strict=True) if owner == side]
            for side in range(rules.sides)
        ]
        score = score_round(piles, [0] * rules.sides, rules)
        winners = reference.point_winners(list(map(names, piles)), prime)
        assert [score.cards, score.coins, score.seven_of_coins, score.prime] == [*winners.values()]


@pytest.mark.parametrize(
    ("piles", "escobas", "message"),
    [
        (["7o"], [0, 0], "piles must be a list of 2"),
        ("7o", [0, 0], "piles must be a list of 2"),
        (["7o", "7o"], [0, 0], "7o is given twice: in side 0's pile and side 1's pile"),
        (["7o", [40]], [0, 0], "from 0 to 39"),
        (["7o", ""], [0, -1], "escobas must be from 0 to 20"),
        (["7o", ""], {0, 1}, "escobas must be a list of 2"),
    ],
)
def test_impossible_piles_are_refused(piles, escobas, message):
    with pytest.raises(ValueError, match=message):
        score_round(piles, escobas)
