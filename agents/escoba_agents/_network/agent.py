"""Networks as agents."""

import functools
from pathlib import Path

from escoba_env import Rules
from escoba_env._support.arrays import Array
from escoba_env._support.checks import check_number

from .._core.agent import BuiltInAgent
from .forward import choose_moves
from .layers import Net, pack
from .weights_file import Weights, load_weights, shipped_path


@functools.cache
def shipped_net(players: int, sides: int) -> Net:
    return pack(load_weights(shipped_path(Rules(players, teams=sides < players))).tensors)


class NetworkAgent(BuiltInAgent):
    """A network held in memory."""

    def __init__(self, weights: Weights, temperature: float = 0.0) -> None:
        self._weights, self._net, self._name = weights, pack(weights.tensors), "the network"
        self._temperature = check_number("temperature", temperature, 0, 100)

    def _check_rules(self, rules: Rules) -> None:
        self._weights.check_rules(self._name, rules)

    def _choose(self, views: Array, seeds: Array, moves: Array) -> None:
        choose_moves(views, self._net, self._temperature, seeds, moves)


class TrainedAgent(NetworkAgent):
    """The network of a run folder or a weights file."""

    def __init__(self, path: str, temperature: float = 0.0) -> None:
        super().__init__(load_weights(Path(path)), temperature)
        self._name = path


class ShippedAgent(BuiltInAgent):
    """The shipped network on hand-made features, with no search. `temperature` makes it sample."""

    def __init__(self, temperature: float = 0.0) -> None:
        self._temperature = check_number("temperature", temperature, 0, 100)

    def _choose(self, views: Array, seeds: Array, moves: Array) -> None:
        if len(views):
            net = shipped_net(int(views["players"][0]), int(views["sides"][0]))
            choose_moves(views, net, self._temperature, seeds, moves)
