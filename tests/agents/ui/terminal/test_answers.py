import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from escoba_agents._ui.terminal.answers import meant_moves
from escoba_env import Game

VIEW = Game.from_position(hands=["5o Jo Kc", "2o 2c 2e"], table="4c Ae Kb 5c", seed=0).view()


@pytest.mark.parametrize(
    ("answer", "meant"),
    [
        ("jo", ["Jo"]),
        ("sota de oros", ["Jo"]),
        ("5o", ["5o+4c+5c+Ae", "5o+Kb"]),
        ("5o 4c", ["5o+4c+5c+Ae"]),
        ("5O + 12b", ["5o+Kb"]),
        ("5o takes Kb", ["5o+Kb"]),
        ("Jo laid down", ["Jo"]),
        ("3", ["Jo"]),
    ],
)
def test_a_move_is_a_number_or_as_much_of_its_text_as_decides_it(answer, meant):
    assert sorted(map(str, meant_moves(answer, VIEW))) == meant


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("0", "choose 1 to 5"),
        ("6", "choose 1 to 5"),
        pytest.param("9" * 5000, "choose 1 to 5", id="long"),
        ("7e", "isn't in the hand"),
        ("5o 7e", "has no 7e"),
        ("Jo Kb", "total 18"),
        ("²", "no card"),
    ],
)
def test_a_wrong_answer_is_told_why(answer, reason):
    with pytest.raises(ValueError, match=reason):
        meant_moves(answer, VIEW)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text() | st.text("0123457JKAoceb +"))
def test_any_answer_gives_legal_moves_or_a_reason(answer):
    try:
        meant = meant_moves(answer, VIEW)
    except ValueError as error:
        assert len(str(error)) > 20
    else:
        assert meant
        assert set(meant) <= set(VIEW.legal_moves())
