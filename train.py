"""Train a PPO agent. This is `escoba train`, as a script for `python` and `torchrun`."""

import sys

from escoba_agents._cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
