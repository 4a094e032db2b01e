"""One person against agents."""

import hashlib
from collections import Counter
from collections.abc import Sequence

from escoba_env import Game, Rules
from escoba_env._internal import encode
from escoba_env._support.checks import check_seed
from escoba_env._support.console import printable
from escoba_env.records import Record

from .._core.agent import Agent, AgentError, BuiltInAgent
from .._core.entrants import Entrant, load_agent
from .._core.errors import summarise
from .._core.seating import dismiss
from .._core.waiting import settled
from .scenes import FollowedGame

PERSON = 0  # the person's seat; the first dealer is drawn, so it brings no advantage
DEFAULT_OPPONENT = "champion"


class OpponentError(AgentError):
    """The message may show the agent's hand. `summary` never does."""

    def __init__(self, name: str, error: BaseException) -> None:
        super().__init__(f"{printable(name)} failed: {summarise(error)}")
        self.summary = f"{name} failed to move ({type(error).__name__})"


class Session(FollowedGame):
    """`opponents` has one entrant for each other seat, or one for them all."""

    def __init__(self, rules: Rules, opponents: Sequence[Entrant], seed: int | None) -> None:
        others, seed = rules.players - 1, check_seed(seed)
        if len(opponents) not in (1, others):
            raise ValueError(
                f"{len(opponents)} agents can't fill a table of {rules.players}: "
                "name one for each seat but yours, or one for them all"
            )
        seated = dict(enumerate(list(opponents) * (others // len(opponents)), PERSON + 1))
        self._agents = {seat: _prepare(it, seat, rules, seed) for seat, it in seated.items()}
        self._entered = ("human", *(entrant.name for entrant in seated.values()))
        self.names = shown_names(("You", *self._entered[1:]))
        super().__init__(Game(rules, seed))

    def play_opponent(self) -> None:
        """Have the agent whose turn it is move. If it fails, nothing changes."""
        seat = self.game.turn
        try:
            move = settled(self._agents[seat].act(self.game.view()))
            encode(move)  # refuses what isn't a Move
            self.play(move)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            raise OpponentError(self.names[seat], error) from error

    def record(self) -> Record:
        return Record.from_game(self.game, self._entered)

    def close(self) -> None:
        """Let the agents go, which ends any program among them."""
        while self._agents:
            seat, agent = self._agents.popitem()
            dismiss(self.names[seat], agent)


def shown_names(names: Sequence[str]) -> tuple[str, ...]:
    """Shorten long names, and add its seat to each one that is in the game twice."""
    names = [name if len(name) <= 32 else f"{name[:12]}...{name[-17:]}" for name in names]
    counts = Counter(names)
    return tuple(f"{name} {seat}" if counts[name] > 1 else name for seat, name in enumerate(names))


def can_play(entrant: Entrant, rules: Rules) -> bool:
    """Tell whether an agent takes a seat under these rules. A network fits only one line-up."""
    try:
        dismiss(entrant.name, _prepare(entrant, PERSON + 1, rules, 0))
    except AgentError:
        return False
    return True


def _prepare(entrant: Entrant, seat: int, rules: Rules, game_seed: int) -> Agent:
    # Hashed, because the game's seed would give away the decks.
    seed = int.from_bytes(hashlib.sha256(f"{game_seed} {seat}".encode()).digest()[:4])
    try:
        agent = load_agent(entrant.at(rules), seed)
        if isinstance(agent, BuiltInAgent):
            agent._check_rules(rules)
        elif hasattr(agent, "reset"):
            settled(agent.reset(seat, rules, seed))
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        raise AgentError(f"{entrant.name} can't play: {str(error) or repr(error)}") from error
    return agent
