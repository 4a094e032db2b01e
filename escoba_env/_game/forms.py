"""The two forms of actions, cards and whole moves, and why an action is refused."""

from dataclasses import dataclass
from typing import Any

from .._engine.cards import CARDS
from .._engine.forms import legal_in
from .._engine.slots import SLOTS
from .._engine.state import State
from .._support.checks import check_choice
from .cards import card_name, card_names, from_bits


@dataclass(frozen=True)
class Form:
    name: str
    size: int  # how many actions there are
    slots: int | None  # what the kernels take: see `_engine.forms`

    def offered(self, state: State) -> tuple[int, ...]:
        """List the legal actions of the seat to move."""
        return from_bits(legal_in(state, self.slots))

    def refusal(self, state: State, action: int) -> ValueError:
        """Explain an action that the engine has refused."""
        if not 0 <= action < self.size:
            kind = "slot" if self.slots else "card"
            return ValueError(f"action {action} is no {kind}: actions go from 0 to {self.size - 1}")
        offered, pending, seat = self.offered(state), int(state["pending"]), state["turn"]
        if self.slots:
            return ValueError(
                f"illegal action {action}: that slot is empty, and seat {seat} must choose one of "
                f"{list(offered)}"
            )
        task = f"complete the capture of {card_name(pending)} with" if pending >= 0 else "play"
        return ValueError(
            f"illegal action {action} ({card_name(action)}): seat {seat} must {task} "
            f"one of {list(offered)} ({card_names(offered)})"
        )


CARD_FORM, MOVE_FORM = Form("cards", CARDS, None), Form("moves", SLOTS, SLOTS)


def check_form(actions: Any) -> Form:
    return (CARD_FORM, MOVE_FORM)[check_choice("actions", actions, ("cards", "moves"))]
