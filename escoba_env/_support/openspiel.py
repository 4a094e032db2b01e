"""The one kind of observer that our OpenSpiel games have."""

from typing import Any

import pyspiel


def observer_kind(asked: Any, params: Any) -> Any:
    """Return the kind if it sees the public cards and one hand, and otherwise None."""
    if isinstance(asked, dict):  # OpenSpiel's C++ passes only the parameters
        asked, params = None, asked
    if params:
        raise ValueError("an observer takes no parameters")
    kind = asked or pyspiel.IIGObservationType(perfect_recall=False)
    one_seat = kind.public_info and kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER
    return kind if one_seat else None
