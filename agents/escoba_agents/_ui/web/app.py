"""The routes. All that touches a game runs in a thread, so that no game waits for another."""

import asyncio
import json
import reprlib
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, TypeVar

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from escoba_env import Move, Rules
from escoba_env._support.console import notify

from ..._core.agent import AgentError
from ..._core.entrants import Entrant, enter
from ..._core.registry import BUILT_IN
from ..coaching import hint, verdicts
from ..session import DEFAULT_OPPONENT, OpponentError, Session
from .assets import art, page_file
from .guard import Guard, read_fields
from .live import LiveGame, LiveGames
from .study import read_record, study

Result = TypeVar("Result")


def build_app(named: Sequence[Entrant], rules: Rules, seed: int | None) -> Starlette:
    """`named` are offered besides the built-in agents, and `rules` fill the new game's form."""
    api = _Api(named, rules, seed)
    posts = {
        "games": api.new_game,
        "games/{id}/move": api.move,
        "games/{id}/advance": api.advance,
        "games/{id}/hint": api.hint,
        "games/{id}/end": api.end,
        "study": api.study,
        "review": api.review,
    }
    routes = [
        Route("/", page_file),
        Route("/{name}", page_file),
        Route("/art/{name}.svg", art),
        Route("/api/setup", api.setup),
        Route("/api/games/{id}", api.game),
        *(Route(f"/api/{path}", handler, methods=["POST"]) for path, handler in posts.items()),
    ]
    refused = (HTTPException, AgentError, TypeError, ValueError)
    handlers: dict[Any, Any] = dict.fromkeys(refused, _refuse)
    return Starlette(routes=routes, middleware=[Middleware(Guard)], exception_handlers=handlers)


class _Api:
    def __init__(self, named: Sequence[Entrant], rules: Rules, seed: int | None) -> None:
        self._agents: dict[str, Entrant] = {}
        for entrant in named:
            if self._agents.setdefault(entrant.name, entrant) != entrant:
                raise ValueError(f"two agents are called {entrant.name!r}: give each its own label")
            Session(rules, [entrant], 0)  # an agent that can't play is refused at the start
        for name in (DEFAULT_OPPONENT, *reversed(BUILT_IN)):
            self._agents.setdefault(name, enter(name))
        self._rules, self._games = rules, LiveGames()
        self._next_seed = seed
        self._reviewing = asyncio.Semaphore(2)

    async def setup(self, request: Request) -> Response:
        return _json({"agents": list(self._agents), "rules": self._rules})

    async def new_game(self, request: Request) -> Response:
        options, names = await read_fields(request, rules=dict, opponents=list)
        if not options.keys() <= vars(self._rules).keys():
            raise ValueError(f'"rules" can have only {", ".join(vars(self._rules))}')
        rules, opponents = Rules(**options), list(map(self._offered, names))
        game = await _in_thread(lambda: LiveGame(Session(rules, opponents, self._next_seed)))
        self._games.add(game)
        if self._next_seed is not None:
            self._next_seed += 1
        return _json(game.state)

    async def game(self, request: Request) -> Response:
        return _json(self._games.find(request.path_params["id"]).state)

    async def move(self, request: Request) -> Response:
        step, text = await read_fields(request, step=int, move=str)
        return await self._change(request, lambda game: game.move(step, text))

    async def advance(self, request: Request) -> Response:
        (step,) = await read_fields(request, step=int)
        return await self._change(request, lambda game: game.advance(step))

    async def end(self, request: Request) -> Response:
        await read_fields(request)
        return await self._change(request, LiveGame.end)

    async def hint(self, request: Request) -> Response:
        (step,) = await read_fields(request, step=int)
        game = self._games.find(request.path_params["id"])
        async with game.lock:
            view = await _in_thread(lambda: game.view(step))
        return await _in_thread(lambda: _json(hint(view)))

    async def study(self, request: Request) -> Response:
        (text,) = await read_fields(request, record=str)
        return await _in_thread(lambda: _json(study(read_record(text))))

    async def review(self, request: Request) -> Response:
        (text,) = await read_fields(request, record=str)
        async with self._reviewing:
            return await _in_thread(lambda: _json(verdicts(read_record(text))))

    async def _change(self, request: Request, change: Callable[[LiveGame], None]) -> Response:
        game = self._games.find(request.path_params["id"])
        async with game.lock:
            await _in_thread(lambda: change(game))
            return _json(game.state)

    def _offered(self, name: Any) -> Entrant:
        if not isinstance(name, str) or name not in self._agents:
            offered = ", ".join(self._agents)
            raise ValueError(f"{reprlib.repr(name)} isn't among this server's agents: {offered}")
        return self._agents[name]


async def _in_thread(work: Callable[[], Result]) -> Result:
    """Use a thread of its own: slow agents could fill a pool, and keep the server from stopping."""
    outcome: Future[Result] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        return await asyncio.wrap_future(outcome)
    except asyncio.CancelledError:  # uvicorn would print a traceback
        raise HTTPException(503, "the server is stopping") from None


def _json(content: Any, status: int = 200) -> Response:
    def fields(value: Any) -> dict[str, Any]:
        return vars(value) | ({"text": str(value)} if isinstance(value, Move) else {})

    text = json.dumps(content, default=fields, separators=(",", ":"))
    return Response(text, status, media_type="application/json")


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _json({"error": error.detail}, error.status_code)
    if isinstance(error, OpponentError):
        notify(str(error))
        return _json({"error": f"{error.summary}; the server's terminal says more"}, 502)
    return _json({"error": str(error)}, 400)
