"""What our OpenSpiel games have in common."""

from typing import Any

import pyspiel


def game_type(name: str, title: str, most_players: int, defaults: dict[str, Any]) -> Any:
    return pyspiel.GameType(
        short_name=name,
        long_name=title,
        dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
        chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
        information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
        utility=pyspiel.GameType.Utility.ZERO_SUM,
        reward_model=pyspiel.GameType.RewardModel.TERMINAL,
        max_num_players=most_players,
        min_num_players=2,
        provides_information_state_string=True,
        provides_information_state_tensor=True,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=defaults,
    )


def observer_kind(asked: Any, params: Any) -> Any:
    """Return the kind if it sees the public cards and one hand, and otherwise None."""
    if isinstance(asked, dict):  # OpenSpiel's C++ passes only the parameters
        asked, params = None, asked
    if params:
        raise ValueError("an observer takes no parameters")
    kind = asked or pyspiel.IIGObservationType(perfect_recall=False)
    one_seat = kind.public_info and kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER
    return kind if one_seat else None
