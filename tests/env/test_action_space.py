import numpy as np
import pytest
from gymnasium import spaces

from escoba_env import escoba_v0


def test_it_equals_gymnasiums_space_and_draws_the_same_samples():
    ours, stock = escoba_v0.env().action_space("player_0"), spaces.Discrete(40, seed=1)
    assert ours == stock
    assert stock == ours
    ours.seed(1)
    rng = np.random.default_rng(0)
    masks = [(rng.random(40) < share).astype(np.int8) for share in np.linspace(0, 1, 300) ** 3]
    for mask in [None, *masks, np.tile(masks[200], 2)[::2]]:
        drawn, expected = ours.sample(mask), stock.sample(mask)
        assert (drawn, type(drawn)) == (expected, type(expected))


@pytest.mark.parametrize("mask", [np.ones(39, np.int8), np.ones(40), np.arange(40, dtype=np.int8)])
def test_a_bad_mask_gets_gymnasiums_error(mask):
    with pytest.raises((AssertionError, TypeError, ValueError), match="mask"):
        escoba_v0.env().action_space("player_0").sample(mask)
