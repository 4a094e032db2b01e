"""Networks as agents."""

import functools
from pathlib import Path

from escoba_env import Rules
from escoba_env._support.arrays import Array
from escoba_env._support.checks import check_bool, check_number

from .._core.agent import KnownAgent
from .._core.choices import Choices
from .choosing import Fifth, choose_moves, weigh_moves
from .layers import Net, pack
from .weights_file import Weights, fifth_deal_path, load_weights, shipped_path


@functools.cache
def shipped_net(players: int, sides: int, first: bool = False) -> Net:
    return pack(load_weights(shipped_path(Rules(players, teams=sides < players), first)).tensors)


@functools.cache
def _fifth_deal_net() -> Net:
    return pack(load_weights(fifth_deal_path()).tensors)


class _ByNetwork(KnownAgent):
    def __init__(self, temperature: float = 0.0) -> None:
        self._temperature = check_number("temperature", temperature, 0, 100)

    def _net_for(self, views: Array) -> Net:
        raise NotImplementedError

    def _fifth_for(self, views: Array) -> Fifth:
        return None

    def _choose(self, views: Array, seeds: Array, moves: Array) -> None:
        if len(views):
            net, fifth = self._net_for(views), self._fifth_for(views)
            choose_moves(views, net, self._temperature, fifth, seeds, moves)

    def _weigh(self, views: Array, choices: Choices) -> None:
        if len(views):
            net, fifth = self._net_for(views), self._fifth_for(views)
            weigh_moves(views, net, self._temperature, fifth, choices)


class NetworkAgent(_ByNetwork):
    """A network held in memory."""

    def __init__(self, weights: Weights, temperature: float = 0.0) -> None:
        self._weights, self._net, self._name = weights, pack(weights.tensors), "the network"
        super().__init__(temperature)

    def _check_rules(self, rules: Rules) -> None:
        self._weights.check_rules(self._name, rules)

    def _net_for(self, views: Array) -> Net:
        return self._net


class TrainedAgent(NetworkAgent):
    """The network of a run folder or a weights file. It names no code, so `trust` is idle."""

    def __init__(self, path: str, temperature: float = 0.0, trust: bool = False) -> None:
        super().__init__(load_weights(Path(path)), temperature)
        self._name = path


class MainNetworkAgent(_ByNetwork):
    """The shipped network of each table, in every deal."""

    _first = False

    def _net_for(self, views: Array) -> Net:
        return shipped_net(int(views["players"][0]), int(views["sides"][0]), self._first)


class ShippedAgent(MainNetworkAgent):
    """The shipped network on hand-made features. `temperature` and `mix` make it sample."""

    def __init__(self, temperature: float = 0.0, mix: bool = True) -> None:
        super().__init__(temperature)
        self._mixing = max(self._temperature, float(check_bool("mix", mix)))

    def _fifth_for(self, views: Array) -> Fifth:
        return (_fifth_deal_net(), self._mixing) if views["players"][0] == 2 else None


class FirstShippedAgent(MainNetworkAgent):
    """Release 1's `ppo`, whose play is fixed for good."""

    _first = True
