"""What an agent is, how a spec becomes one, and how any agent is seated at many games."""
