"""`search` and `champion`."""

from escoba_env._checks import check_int
from escoba_env._engine.state import Array, State

from .._agent import BuiltInAgent
from .._network.agent import shipped_net
from .._numbers import check_positive
from .stakes import FOR_MARGIN, stakes_of
from .thinking import MAX_WORLDS, Thinker


class _Searcher(BuiltInAgent):
    _worlds_a_second: int  # roughly: it sets how far ahead a time budget looks

    def __init__(self, worlds: int, seconds: float | None) -> None:
        self._worlds = check_int("worlds", worlds, 1, MAX_WORLDS)
        self._seconds = None if seconds is None else check_positive("seconds", seconds, 3600)
        if self._seconds:
            self._worlds = max(int(self._seconds * self._worlds_a_second), 1)

    def _choose(self, views: Array, seeds: Array, moves: Array) -> None:
        for i, seed in enumerate(seeds.tolist()):
            moves[i] = self._thinker(views[i], seed).best_move(self._worlds, self._seconds)

    def _thinker(self, view: State, seed: int) -> Thinker:
        raise NotImplementedError


class SearchAgent(_Searcher):
    """No network: sampled deals of the unseen cards, fast play-outs, and the exact last deal.

    A move gets at most `worlds` samples or, if `seconds` is given, that much time.
    """

    _worlds_a_second = 200_000

    def __init__(self, worlds: int = 2000, seconds: float | None = None) -> None:
        super().__init__(worlds, seconds)

    def _thinker(self, view: State, seed: int) -> Thinker:
        return Thinker(view, None, FOR_MARGIN, seed)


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

    def _thinker(self, view: State, seed: int) -> Thinker:
        net = shipped_net(int(view["players"]), int(view["sides"]))
        return Thinker(view, net, stakes_of(view) if self._to_win else FOR_MARGIN, seed)
