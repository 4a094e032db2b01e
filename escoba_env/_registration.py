"""The ids under which Gymnasium and PettingZoo find Escoba. Entry points import nothing yet."""

import gymnasium
import pettingzoo


def register() -> None:
    gymnasium.register(
        "Escoba-v0",
        entry_point="escoba_agents._gym.single:EscobaGymEnv",
        vector_entry_point="escoba_agents._gym.vector:EscobaVectorEnv",
    )
    if hasattr(pettingzoo, "register"):  # 1.26 has no registry
        pettingzoo.register("aec", "escoba_v0", "escoba_env.escoba_v0:env")
        pettingzoo.register("parallel", "escoba_v0", "escoba_env.escoba_v0:parallel_env")
