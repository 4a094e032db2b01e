"""The built-in models. They keep to the contract that users' models do, and get nothing more."""

import torch
from torch import Tensor, nn

from escoba_env import MOVE_FACTS
from escoba_env._engine.slots import SLOTS
from escoba_env._support.checks import check_int

_MAX_WIDTH = 4096
_EMPHASIS = 2  # of the position, which the observation scales down for plainer networks


class MLP(nn.Module):
    """Two hidden layers, which the policy and the value share."""

    def __init__(self, observation_size: int, actions: int, width: int = 128) -> None:
        super().__init__()
        width = check_int("width", width, 1, _MAX_WIDTH)
        self.hidden = nn.Sequential(
            nn.Linear(observation_size, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        )
        self.policy, self.value = nn.Linear(width, actions), nn.Linear(width, 1)

    def forward(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.hidden(observation)
        return self.policy(hidden), self.value(hidden)[:, 0]


class MoveScorer(nn.Module):
    """Scores every slot with the same weights, from its facts and the position."""

    def __init__(self, observation_size: int, actions: int, width: int = 64) -> None:
        super().__init__()
        if actions != SLOTS:
            raise ValueError("it scores whole moves, so it needs actions = moves")
        width = check_int("width", width, 1, _MAX_WIDTH)
        self.position_size = observation_size - actions * len(MOVE_FACTS)
        self.position = nn.Sequential(nn.Linear(self.position_size, width), nn.ReLU())
        self.context, self.facts = nn.Linear(width, width), nn.Linear(len(MOVE_FACTS), width)
        self.logit = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))
        self.value = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        position = self.position(_EMPHASIS * observation[:, : self.position_size])
        facts = observation[:, self.position_size :].unflatten(1, (SLOTS, -1))
        games, slots = facts[:, :, 0].nonzero(as_tuple=True)  # most slots are empty
        context = self.context(position).index_select(0, games)
        moves = torch.relu(self.facts(facts[games, slots]) + context)
        logits = facts.new_full(facts.shape[:2], -1e9)
        logits = logits.index_put((games, slots), self.logit(moves)[:, 0].float())
        # The value sees the moves that are likely to be made.
        likely = logits.detach().softmax(1)[games, slots, None] * moves
        expected = likely.new_zeros(position.shape).index_add(0, games, likely)
        return logits, self.value(torch.cat([position, expected], dim=1))[:, 0]


BUILT_IN_MODELS = {"mlp": MLP, "move-scorer": MoveScorer}
