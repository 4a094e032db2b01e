"""An OpenSpiel state: the engine's game, paused whenever chance has cards to deal."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyspiel

from .._engine.cards import CARDS, NO_CARD
from .._engine.forms import ILLEGAL
from .._engine.play import deal_round, start_next_round
from .._engine.scoring import write_rewards
from .._engine.single import ROUND_OVER, UNFINISHED, take_action
from .._envs.rendering import render_game
from .._game.cards import card_name, card_names
from .._game.forms import CARD_FORM
from .._game.game import Game
from .._support.checks import check_int

_CHANCE, _TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)


class EscobaState(pyspiel.State):
    """Chance picks the first dealer, and then each card as it is dealt.

    The engine deals by itself from an ordered deck. So an action that sets off a deal is held
    back until chance has named the cards, which then go on top of the deck.
    """

    def __init__(self, spiel_game: Any) -> None:
        super().__init__(spiel_game)
        self._game = Game(spiel_game._rules, seed=0)  # stands in until the first deal
        self._reward: int = spiel_game._reward
        self._opening_size = CARDS - self._game.cards_left
        self._player = _CHANCE
        self._returns = [0.0] * self._game.rules.players
        self._logs = [f"seat {seat}" for seat in range(self._game.rules.players)]  # all it has seen
        self._has_dealer = False
        self._held: int | None = None  # the action that awaits a deal; None before a round
        self._due = 0  # how many cards the deal under way takes
        self._drawn: list[int] = []

    @classmethod
    def _finishing_round(cls, spiel_game: Any, game: Game) -> "EscobaState":
        """Take over a game, to end with its current round. The state has no history."""
        state = cls(spiel_game)
        game._state["rounds"] = game._state["round"] + 1
        state._game, state._has_dealer = game, True
        state._show_hands()
        return state

    @property
    def game(self) -> Game:
        """A copy of the position, as it stood before any capture that is being picked."""
        if self._player == _CHANCE:
            raise ValueError("there is no position while chance is dealing")
        return self._game.copy()

    def current_player(self) -> int:
        return self._player

    def is_terminal(self) -> bool:
        return self._player == _TERMINAL

    def returns(self) -> list[float]:
        return self._returns[:] if self._player == _TERMINAL else [0.0] * len(self._returns)

    def chance_outcomes(self) -> list[tuple[int, float]]:
        if self._player != _CHANCE:
            raise ValueError("this is no chance node")
        outcomes = self._undrawn() if self._has_dealer else range(len(self._logs))
        return [(outcome, 1 / len(outcomes)) for outcome in outcomes]

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "EscobaState":
        """Return a state that `player` can't tell from this one, with the rest dealt uniformly."""
        player = check_int("player", player, 0, len(self._logs) - 1)
        history, swaps = self.full_history(), {}
        if self._player == _CHANCE:
            del history[len(history) - len(self._drawn) :]
        else:
            shown = {int(self._game._state["pending"]), *self._game.hands[player]}
            hidden = sorted(set().union(*self._game.hands) - shown)
            pool = sorted(set(self._game.view(player).unseen) - shown)
            swaps = {card: pool.pop(int(sampler() * len(pool))) for card in hidden}
        # Going backwards finds the deal of each hidden card in this round, not in an earlier one.
        actions = [
            swaps.pop(past.action, past.action) if past.player == _CHANCE else past.action
            for past in reversed(history)
        ]
        state = EscobaState(self.get_game())
        for action in reversed(actions):
            state.apply_action(action)
        return state

    def __str__(self) -> str:
        if self._player != _CHANCE:
            return str(render_game(self._game, "ansi"))
        return f"dealing: {card_names(self._drawn)}" if self._has_dealer else "choosing the dealer"

    def _legal_actions(self, player: int) -> list[int]:
        return list(CARD_FORM.offered(self._game._state))

    def _action_to_string(self, player: int, action: int) -> str:
        if player != _CHANCE:
            return card_name(action)
        return f"deal {card_name(action)}" if self._has_dealer else f"dealer {action}"

    def _apply_action(self, action: int) -> None:
        if self._player == _TERMINAL:
            raise ValueError("the game is over")
        if not 0 <= action < CARDS:
            raise CARD_FORM.refusal(self._game._state, action)
        if self._player != _CHANCE:
            self._act(action)
        elif self._has_dealer:
            self._draw(action)
        else:
            self._game = Game(self._game.rules, seed=0, dealer=action)
            self._has_dealer, self._due = True, self._opening_size

    def _act(self, action: int) -> None:
        game, before = self._game, self._game.copy()
        outcome = take_action(game._row, action, None)
        if outcome == ILLEGAL:
            raise CARD_FORM.refusal(game._state, action)
        mark = f" {self._player}:" if before._state["pending"] == NO_CARD else "+"
        self._tell_all(mark + card_name(action))
        if outcome == ROUND_OVER:
            self._end_round()
        elif dealt := before.cards_left - game.cards_left:
            self._game, self._held, self._due, self._player = before, action, dealt, _CHANCE
        elif outcome != UNFINISHED:
            self._player = outcome

    def _end_round(self) -> None:
        rewards = np.empty(len(self._returns), np.float64)  # OpenSpiel checks the sum closely
        write_rewards(self._game._state, self._reward, rewards)
        self._returns = (self._returns + rewards).tolist()
        if self._game.over:
            self._player = _TERMINAL
        else:
            start_next_round(self._game._state)
            self._held, self._due, self._player = None, self._opening_size, _CHANCE

    def _undrawn(self) -> list[int]:
        state = self._game._state
        undealt = range(CARDS) if self._held is None else state["deck"][state["dealt"] :].tolist()
        return sorted(set(undealt).difference(self._drawn))

    def _draw(self, card: int) -> None:
        if card not in self._undrawn():
            raise ValueError(f"{card_name(card)} has been dealt already")
        self._drawn.append(card)
        if len(self._drawn) < self._due:
            return
        game, deck = self._game, self._drawn + self._undrawn()
        game._state["deck"][CARDS - len(deck) :] = deck
        self._drawn = []
        if self._held is None:
            deal_round(game._state)
            opening = sorted(set(game.table).union(*game.piles))
            self._tell_all(f"\ndealer {game.dealer}, opening {card_names(opening)}")
        else:
            take_action(game._row, self._held, None)
        self._show_hands()

    def _show_hands(self) -> None:
        hands = zip(self._logs, self._game.hands, strict=True)
        self._logs = [f"{log}\nhand {card_names(hand)};" for log, hand in hands]
        self._player = self._game.turn

    def _tell_all(self, news: str) -> None:
        self._logs = [log + news for log in self._logs]
