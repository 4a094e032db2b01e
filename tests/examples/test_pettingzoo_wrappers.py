"""The libraries' own PettingZoo wrappers, on the turn-based and the parallel env."""

import pytest

from escoba_env import escoba_v0

pytestmark = pytest.mark.slow


def test_tianshou_collects_legal_games_with_masked_dqn():
    pytest.importorskip("tianshou", reason="Tianshou isn't installed")
    from tianshou.algorithm import DQN
    from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
    from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
    from tianshou.algorithm.optim import AdamOptimizerFactory
    from tianshou.data import Collector, VectorReplayBuffer
    from tianshou.env import DummyVectorEnv, PettingZooEnv
    from tianshou.utils.net.common import Net

    def make():
        return PettingZooEnv(escoba_v0.env(rounds=1, reward="points"))

    env = make()
    net = Net(state_shape=env.observation_space["observation"].shape, action_shape=40)
    policy = DiscreteQLearningPolicy(model=net, action_space=env.action_space)
    dqn = DQN(policy=policy, optim=AdamOptimizerFactory())
    both = MultiAgentOffPolicyAlgorithm(algorithms=[dqn, dqn], env=env)
    collector = Collector(both, DummyVectorEnv([make] * 2), VectorReplayBuffer(1000, 2))
    stats = collector.collect(n_episode=8, reset_before_collect=True)
    assert stats.lens.min() >= 36
    assert stats.returns.sum(axis=1).tolist() == [0] * 8
    assert stats.returns.any()


@pytest.mark.parametrize("build", [escoba_v0.env, escoba_v0.parallel_env])
def test_torchrl_rolls_out_a_legal_game(build):
    envs = pytest.importorskip("torchrl.envs", reason="TorchRL isn't installed")
    escoba = build(rounds=1, reward="points")
    env = envs.PettingZooWrapper(escoba, use_mask=True, categorical_actions=True, seed=0)
    rollout = env.rollout(100)
    assert escoba.game.over
    last = rollout["next"][-1]
    rewards = [r for group in env.group_map for r in last[group, "reward"].flatten().tolist()]
    first, second = escoba.game.scores
    assert rewards == [first - second, second - first]
