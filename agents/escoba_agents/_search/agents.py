"""`search` and `champion`."""

from escoba_env._engine.state import State
from escoba_env._support.arrays import Array
from escoba_env._support.checks import check_int, check_positive

from .._core.agent import BuiltInAgent
from .._heuristics.win_chances import FOR_MARGIN, win_chances_for
from .._network.agent import shipped_net
from .monte_carlo import MAX_WORLDS, Search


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

    The budget is as for `search`. With `to_win=false` it plays a match for the margin.
    """

    _worlds_a_second = 40_000

    def __init__(
        self, worlds: int = 400, seconds: float | None = None, to_win: bool = True
    ) -> None:
        super().__init__(worlds, seconds)
        if not isinstance(to_win, bool):
            raise TypeError(f"to_win must be true or false, not {to_win!r:.40}")
        self._to_win = to_win

    def _search(self, view: State, seed: int) -> Search:
        net = shipped_net(int(view["players"]), int(view["sides"]))
        return Search(view, net, win_chances_for(view) if self._to_win else FOR_MARGIN, seed)
