"""`search` and `champion`."""

from escoba_env._engine.state import State
from escoba_env._internal import take_games
from escoba_env._support.arrays import Array
from escoba_env._support.checks import check_bool, check_int, check_positive

from .._core.agent import BuiltInAgent
from .._heuristics.win_chances import FOR_MARGIN, win_chances_for
from .._network.agent import shipped_net
from .monte_carlo import MAX_WORLDS, Search
from .resolver import Resolver, in_fifth_deal
from .tree import MAX_LEAVES

_WORLDS_TO_SOLVE, _LEAVES_A_WORLD, _SOLVING_MOVES = 400, 375, 50
_FAR = 8  # points from the target


class _Searcher(BuiltInAgent):
    _worlds_a_second: int  # roughly: it sets how far ahead a time budget looks

    def __init__(self, worlds: int, seconds: float | None) -> None:
        self._worlds = check_int("worlds", worlds, 1, MAX_WORLDS)
        self._seconds = None if seconds is None else check_positive("seconds", seconds, 3600)
        if self._seconds:
            self._worlds = max(int(self._seconds * self._worlds_a_second), 1)

    def _choose(self, views: Array, seeds: Array, moves: Array) -> None:
        for i, seed in enumerate(seeds.tolist()):
            moves[i] = self._search(views[i], seed).best_move(self._worlds, self._seconds)

    def _search(self, view: State, seed: int) -> Search:
        raise NotImplementedError


class SearchAgent(_Searcher):
    """No network: sampled deals of the unseen cards, fast play-outs, and the exact last deal.

    A move gets at most `worlds` samples or, if `seconds` is given, that much time.
    """

    _worlds_a_second = 200_000

    def __init__(self, worlds: int = 2000, seconds: float | None = None) -> None:
        super().__init__(worlds, seconds)

    def _search(self, view: State, seed: int) -> Search:
        return Search(view, None, FOR_MARGIN, seed)


class ChampionAgent(_Searcher):
    """The strongest: search in which the network reads hands, plays on and judges.

    The budget is as for `search`. With `to_win=false` it plays a match for the margin. From 400
    worlds it solves as much of two players' fifth deal as the budget allows, and with
    `equilibrium=true` all of it.
    """

    _worlds_a_second = 40_000

    def __init__(
        self,
        worlds: int = 400,
        seconds: float | None = None,
        to_win: bool = True,
        equilibrium: bool = False,
    ) -> None:
        super().__init__(worlds, seconds)
        self._to_win = check_bool("to_win", to_win)
        self._always = check_bool("equilibrium", equilibrium)
        # A time is a limit for each move, and all of the solving falls on one.
        budget = self._worlds / (_SOLVING_MOVES if seconds else 1)
        if equilibrium or budget >= _WORLDS_TO_SOLVE:
            leaves = MAX_LEAVES if equilibrium else int(budget * _LEAVES_A_WORLD)
            self._in_endgame = Resolver(min(leaves, MAX_LEAVES))

    def _choose(self, views: Array, seeds: Array, moves: Array) -> None:
        solved = in_fifth_deal(views) & (self._in_endgame is not None)
        if self._to_win and not self._always:  # near the target, the margin isn't what matters
            solved &= (views["rounds"] > 0) | (views["target"] - views["scores"].max(axis=1) > _FAR)
        solve = (self._in_endgame or self)._choose
        for rows, choose in ((solved, solve), (~solved, super()._choose)):
            if rows.any():
                chosen = moves[rows]
                choose(take_games(views, rows), seeds[rows], chosen)
                moves[rows] = chosen

    def _search(self, view: State, seed: int) -> Search:
        net = shipped_net(int(view["players"]), int(view["sides"]))
        return Search(view, net, win_chances_for(view) if self._to_win else FOR_MARGIN, seed)
