"""A whole run in one safetensors file, replaced atomically. It holds no pickle."""

import dataclasses
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from escoba_env._support.arrays import Array
from escoba_env._support.formats import Format

from .._network.weights_file import check_tensors, read_tensors, widened, write_tensors
from .folder import CHECKPOINT
from .learner import Learner
from .opponents import Tensors
from .results import Exploitability, Measurement
from .settings import Settings, stored_settings

FORMAT = Format("escoba-checkpoint", 2)
# These change nothing that has been learnt so far, so a resumed run may set them anew.
_FREE = ("steps", "checkpoint_seconds", "device", "precision", "evaluations", "final_deals")
_ADAM = ("step", "exp_avg", "exp_avg_sq")


def _checksum(tensors: dict[str, Array], run: Any) -> str:
    digest = hashlib.sha256(json.dumps(run).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name}{tensor.dtype}{tensor.shape}".encode() + tensor.tobytes())
    return digest.hexdigest()


def save_checkpoint(
    folder: Path, learner: Learner, curve: list[Measurement], exact: list[Exploitability]
) -> None:
    """Every rank calls this, to hand in its games, and rank 0 writes."""
    games = learner.ranks.gather(torch.from_numpy(learner.games))
    if learner.ranks.rank:
        return
    tensors = {"games": games.numpy()}
    for index, weights in enumerate([learner.tensors(), *learner.opponents.pool]):
        tensors |= {f"network{index}/{name}": array for name, array in weights.items()}
    for name, parameter in learner.parameters.items():
        for part, value in learner.optimiser.state.get(parameter, {}).items():
            tensors[f"{part}/{name}"] = value.cpu().numpy()
    run = {
        "settings": stored_settings(learner.settings),
        "steps": learner.steps,
        "updates": learner.updates,
        "seconds": learner.seconds,
        "pool": len(learner.opponents.pool),
        "curve": [dataclasses.astuple(point) for point in curve],
        "exploitability": [dataclasses.astuple(point) for point in exact],
    }
    facts = FORMAT.heading | {"run": run, "sha256": _checksum(tensors, run)}
    write_tensors(folder / CHECKPOINT, tensors, facts)


@dataclass(frozen=True)
class Checkpoint:
    settings: Settings
    weights: Tensors
    pool: list[Tensors]
    adam: dict[str, dict[str, Array]]  # by parameter
    games: Array  # [ranks, games, facts]
    steps: int
    updates: int
    seconds: float
    curve: list[Measurement]
    exact: list[Exploitability]

    def check_fit(self, settings: Settings, ranks: int) -> None:
        """Refuse settings under which the run would be a different one."""
        new, old = (stored_settings(it) | vars(it.rules) for it in (settings, self.settings))
        for name in dict.fromkeys(["model", *new]):
            if name not in _FREE and (given := new.get(name)) != (kept := old.get(name)):
                raise ValueError(
                    f"can't resume with {name} = {given!r}: the run has {kept!r}. To change it, "
                    "start a new run with init set to this one"
                )
        if settings.steps < min(self.steps, self.settings.steps):
            raise ValueError(f"can't resume with steps = {settings.steps}: {self.steps} are done")
        if ranks != len(self.games):
            raise ValueError(f"can't resume with {ranks} ranks: the run has {len(self.games)}")

    def restore(self, learner: Learner) -> None:
        """Bring a learner that was built from `weights` to where the run stood."""
        learner.steps, learner.updates, learner.seconds = self.steps, self.updates, self.seconds
        learner.opponents.pool = self.pool
        learner.restore_games(self.games[learner.ranks.rank])
        state = {
            index: {part: torch.tensor(value) for part, value in self.adam[name].items()}
            for index, name in enumerate(learner.parameters)
            if name in self.adam
        }
        learner.optimiser.load_state_dict(learner.optimiser.state_dict() | {"state": state})


def load_checkpoint(folder: Path) -> Checkpoint:
    path = folder / CHECKPOINT
    if not path.is_file():
        raise FileNotFoundError(f"nothing to resume: there is no {path}")
    tensors, facts = read_tensors(path, FORMAT)
    try:
        if facts["sha256"] != _checksum(tensors, facts["run"]):
            raise ValueError("its contents don't match its checksum")
        return _unpack(tensors, facts["run"], facts["version"])
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged: {error}") from None


def _unpack(tensors: dict[str, Array], run: dict[str, Any], version: int) -> Checkpoint:
    def under(prefix: str) -> dict[str, Array]:
        return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}

    settings, networks = Settings(**run["settings"]), list[Tensors]()
    sides = settings.rules.sides
    for index in range(run["pool"] + 1):
        networks.append(under(f"network{index}/"))
        if not settings.model:  # its kernels check no bounds
            check_tensors(networks[-1], sides, len(networks[-1]["trunk.bias"]), version)
    adam = {name: {part: tensors[f"{part}/{name}"] for part in _ADAM} for name in under("step/")}
    for name, parts in adam.items():
        if {parts[part].shape for part in _ADAM[1:]} != {networks[0][name].shape}:
            raise ValueError(f"the optimiser's state doesn't fit {name}")
    if version == 1 and not settings.model:  # the newer inputs start with no weight or momentum
        networks = [widened(network, sides) for network in networks]
        for part in _ADAM[1:] if adam else ():
            for name, moment in widened(under(f"{part}/"), sides).items():
                adam[name][part] = moment
    points: list[Any] = [[tuple(f) if isinstance(f, list) else f for f in p] for p in run["curve"]]
    curve = [Measurement(*point) for point in points]
    counts = (int(run["steps"]), int(run["updates"]), float(run["seconds"]))
    curves = curve, [Exploitability(*point) for point in run.get("exploitability", ())]
    return Checkpoint(settings, networks[0], networks[1:], adam, tensors["games"], *counts, *curves)
