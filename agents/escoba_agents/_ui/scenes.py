"""A game as people at the table follow it, in plain data that is ready to show."""

from dataclasses import dataclass, replace

from escoba_env import Game, Move, Round
from escoba_env._engine.cards import COINS, SEVEN_OF_COINS
from escoba_env._internal import Cards

from .score_sheet import Sheet, among, score_sheet


@dataclass(frozen=True)
class Play:
    seat: int
    card: int
    take: Cards
    escoba: bool


@dataclass(frozen=True)
class Side:
    seats: tuple[int, ...]
    score: int
    cards: int
    coins: int
    seven_of_coins: bool
    escobas: Cards
    """The card that lies face up for each."""


@dataclass(frozen=True)
class Haul:
    """Cards that a side gets without a play: an opening of 15 or 30, or the leftovers."""

    side: int
    cards: Cards


@dataclass(frozen=True)
class Scene:
    round: int
    """Counted from 1."""
    dealer: int
    turn: int | None
    """None while a round's sheet is shown."""
    hands: tuple[tuple[int | None, ...], ...]
    """None stands for a hidden card."""
    table: Cards
    """In the order in which they were laid down."""
    cards_left: int
    sides: tuple[Side, ...]
    plays: tuple[Play, ...]
    opening: Haul | None
    leftovers: Haul | None
    sheet: Sheet | None
    winners: tuple[int, ...]


class FollowedGame:
    """Follows a game from its first deal. Unlike `Game`, it waits after each round."""

    finished: Round | None
    """The round that has just been scored, until `next_round`."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.next_round()

    def next_round(self) -> None:
        self.finished = None
        self._plays: list[Play] = []
        self._opening = self._haul_beyond(self.game.piles, set())
        self._leftovers: Haul | None = None

    def play(self, move: Move) -> Play:
        """Make a move. An illegal one raises ValueError and changes nothing."""
        game = self.game
        seat, escobas, rounds = game.turn, sum(game.escobas), len(game.rounds)
        captured = set().union(*game.piles)
        game.play(move)
        if len(game.rounds) > rounds:
            self.finished = game.rounds[-1]
            captured.update((move.card, *move.take) if move.take else ())
            self._leftovers = self._haul_beyond(self.finished.piles, captured)
        made = self.finished.score.escobas if self.finished else game.escobas
        self._plays.append(Play(seat, move.card, move.take, sum(made) > escobas))
        return self._plays[-1]

    def scene(self, seat: int | None) -> Scene:
        """Return what a seat sees, or with None, everything."""
        game, finished = self.game, self.finished
        hands = tuple(
            () if finished else hand if seat in (None, holder) else (None,) * len(hand)
            for holder, hand in enumerate(game.hands)
        )
        laid = {play.card: number for number, play in enumerate(self._plays)}
        return Scene(
            round=len(game.rounds) + (not finished),
            dealer=(finished or game).dealer,
            turn=None if finished else game.turn,
            hands=hands,
            table=() if finished else tuple(sorted(game.table, key=lambda c: laid.get(c, -1))),
            cards_left=0 if finished else game.cards_left,
            sides=tuple(map(self._side, range(game.rules.sides))),
            plays=tuple(self._plays),
            opening=self._opening,
            leftovers=self._leftovers,
            sheet=self._sheet(finished) if finished else None,
            winners=game.winners,
        )

    def _sheet(self, finished: Round) -> Sheet:
        rules, lead = self.game.rules, max(self.game.scores)
        sheet = score_sheet(finished, rules)
        if self.game.over or rules.rounds or lead < rules.target:
            return sheet
        return replace(sheet, note=f"Level at {lead}: only a sole leader wins, so play goes on.")

    def _side(self, side: int) -> Side:
        rules, finished = self.game.rules, self.finished
        seats = tuple(range(side, rules.players, rules.sides))
        pile = (finished or self.game).piles[side]
        escobas = (finished.score if finished else self.game).escobas[side]
        played = tuple(play.card for play in self._plays if play.escoba and play.seat in seats)
        dealt = self._opening.cards[: escobas - len(played)] if self._opening else ()
        coins, seven = len(among(pile, COINS)), bool(among(pile, SEVEN_OF_COINS))
        return Side(seats, self.game.scores[side], len(pile), coins, seven, dealt + played)

    @staticmethod
    def _haul_beyond(piles: tuple[Cards, ...], captured: set[int]) -> Haul | None:
        for side, pile in enumerate(piles):
            if cards := tuple(card for card in pile if card not in captured):
                return Haul(side, cards)
        return None
