"""The learner of any torch model: ordinary PPO, or MMD, on the environment's observation."""
