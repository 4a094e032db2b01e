"""The built-in agents by name."""

# Each is imported only when asked for.
BUILT_IN = {
    "random": "escoba_agents._bots.scripted:RandomAgent",
    "greedy": "escoba_agents._bots.scripted:GreedyAgent",
    "expert": "escoba_agents._bots.scripted:ExpertAgent",
    "search": "escoba_agents._search.agents:SearchAgent",
    "ppo": "escoba_agents._network.agent:ShippedAgent",
    "ppo-v1": "escoba_agents._network.agent:FirstShippedAgent",
    "champion": "escoba_agents._search.agents:ChampionAgent",
}
TRAINED = "escoba_agents._network.agent:TrainedAgent"
PROGRAM = "escoba_agents._core.program:ProgramAgent"
TRAINED_MODEL = "escoba_agents._training.any_model.agent:StoredModelAgent"
