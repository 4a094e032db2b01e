"""A network of your own. Copy this file, change it, and see how it learns:

escoba train --model examples/my_net.py:Net --out runs/mine
escoba train --model examples/my_net.py:Net:hidden=256 --algorithm mmd --actions cards
escoba match runs/mine:trust=true expert --rounds 1
"""

from torch import Tensor, nn


class Net(nn.Module):
    """Two hidden layers. Keywords after the first two arguments are the spec's options."""

    def __init__(self, observation_size: int, actions: int, hidden: int = 128) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Linear(observation_size, hidden), nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU()
        )
        self.policy, self.value = nn.Linear(hidden, actions), nn.Linear(hidden, 1)

    def forward(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        """Return logits [N, actions] and a value [N]. The trainer masks the illegal actions."""
        hidden = self.body(observation)
        return self.policy(hidden), self.value(hidden).squeeze(-1)
