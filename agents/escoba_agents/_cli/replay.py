"""`escoba replay`."""

import argparse
import itertools
import json
from collections.abc import Iterator
from typing import Any

from escoba_env import Game, Move
from escoba_env._engine.state import AWARDS, PLAYS
from escoba_env._internal import card_names, read_line, record_lines
from escoba_env._support.checks import check_int
from escoba_env._support.console import printable
from escoba_env.records import Record

from .._core.wording import columns, counted, describe_rules
from .._ui.other_files import FIRST_LINES, refuse_other_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="games in JSON Lines, as from --record")
    add("--game", type=int, metavar="N", help="only this game, counting from 1 (default all)")
    add("--review", action="store_true", help="mark what each move lost against the best")
    add("--worlds", type=int, metavar="N", help="deals that the review samples for a move")
    add("--seed", type=int, default=0, metavar="N", help="for the review's samples (default 0)")
    add("--adjust-luck", action="store_true", help="give margins with less luck, and no games")
    add("--known", metavar="NAME=AGENT", help="with that: which built-in agent a name stands for")
    add("--json", action="store_true", help="print a line of JSON for each game, or each margin")


def run(arguments: argparse.Namespace) -> None:
    if arguments.worlds is not None and not arguments.review:
        raise ValueError("--worlds needs --review")
    if arguments.known is not None and not arguments.adjust_luck:
        raise ValueError("--known needs --adjust-luck")
    if arguments.adjust_luck:
        _adjust_luck(arguments)
        return
    for number, record in _chosen(arguments.file, arguments.game):
        verdicts = None
        if arguments.review:
            from .._analysis.review import review

            verdicts = review(record, seed=arguments.seed, worlds=arguments.worlds)
        print(_as_json(record, verdicts) if arguments.json else _as_text(number, record, verdicts))


def _adjust_luck(arguments: argparse.Namespace) -> None:
    from .._arena.luck.records import adjust_luck

    if arguments.review:
        raise ValueError("give either --review or --adjust-luck")
    records = (record for _, record in _chosen(arguments.file, arguments.game))
    for result in adjust_luck(records, arguments.known):
        print(result.to_json() if arguments.json else result)


def _chosen(path: str, wanted: int | None) -> Iterator[tuple[int, Record]]:
    if wanted is not None:
        check_int("--game", wanted, 1)
    games, lines = 0, record_lines(path)
    start = list(itertools.islice(lines, FIRST_LINES))
    refuse_other_file("\n".join(line for _, line in start), path)
    for games, (number, line) in enumerate(itertools.chain(start, lines), 1):
        if wanted in (None, games):
            yield games, read_line(path, number, line)
        if wanted == games:
            return
    if wanted or not games:
        raise ValueError(f"{path} holds {counted(games, 'game')}, so it has no game {wanted or 1}")


def _as_json(record: Record, review: Any) -> str:
    fields = json.loads(record.to_json())
    if review is not None:
        moves = [vars(m) | {"move": str(m.move), "best": str(m.best)} for m in review.moves]
        fields["review"] = vars(review) | {"moves": moves}
    return json.dumps(fields)


def _as_text(number: int, record: Record, review: Any) -> str:
    seats = [f"{seat} {name}" for seat, name in enumerate(record.agents)]
    sides = [" + ".join(seats[side :: record.rules.sides]) for side in range(record.rules.sides)]
    last, positions = record.game(), [game for game, _ in record.replay()]
    plays = [
        [str(index + 1), seats[game.turn], *_play(game, move)]
        + ([] if review is None else [_verdict(review.moves[index])])
        for index, (game, move) in enumerate(record.replay())
    ]
    headings = ["", "seat", "hand", "table", "move"]
    headings += [] if review is None else [f"loss in {review.unit}"]
    parts = [f"Game {number}: {describe_rules(record.rules)}"]
    for index in range(len(record.decks)):
        dealer = printable(seats[(record.dealer + index) % len(seats)])
        rows = [headings, *plays[index * PLAYS : (index + 1) * PLAYS]]
        dealer += _opening((positions[index * PLAYS :] or [last])[0])
        parts.append(f"Round {index + 1}, dealt by {dealer}\n{columns(rows, left=len(headings))}")
        if index < len(last.rounds):
            parts.append(_scoring(last, index, sides))
    if not last.over:
        parts.append(str(last))
    parts.append(printable(_ending(record, seats, sides)))
    if review is not None:
        parts.append(_total_losses(review, seats))
    return "\n\n".join(parts) + "\n"


def _opening(dealt: Game) -> str:
    """Say what the dealer took before the round's first move, if anything."""
    cards, escobas = max(dealt.piles), sum(dealt.escobas)
    return f", who takes {card_names(cards)}: {counted(escobas, 'escoba')}!" if escobas else ""


def _play(game: Game, move: Move) -> list[str]:
    """Return the hand, the table and the move, which is made here to see what it scores."""
    side, cells = game.turn % game.rules.sides, [game.hands[game.turn], game.table]
    before, rounds = game.escobas[side], len(game.rounds)
    game.play(move)
    escoba = len(game.rounds) == rounds and game.escobas[side] > before
    return [
        *(card_names(cards) or "-" for cards in cells),
        f"{move} escoba!" if escoba else str(move),
    ]


def _verdict(reviewed: Any) -> str:
    if reviewed.points_loss:
        points = f"{reviewed.points_loss:.3f} +/- {reviewed.points_error:.3f} points"
        return f"the chances tie; {points}, best {reviewed.best}"
    if not reviewed.loss:
        return ""
    return f"{reviewed.loss:.3f} +/- {reviewed.error:.3f}, best {reviewed.best}"


def _total_losses(review: Any, seats: list[str]) -> str:
    totals = {f"total loss in {review.unit}": review.losses}
    if any(review.points_losses):
        totals["in points, where the chances tied"] = review.points_losses
    rows = [
        [name, *(f"{of[seat]:.2f}" for of in totals.values())] for seat, name in enumerate(seats)
    ]
    return columns([["seat", *totals], *rows])


def _scoring(game: Game, index: int, sides: list[str]) -> str:
    score = game.rounds[index].score
    rows = [["", "escobas", *(award.replace("_", " ") for award in AWARDS), "points", "score"]]
    for side, name in enumerate(sides):
        awards = [int(getattr(score, award) == side) for award in AWARDS]
        total = sum(finished.score.points[side] for finished in game.rounds[: index + 1])
        rows.append([name, *map(str, [score.escobas[side], *awards, score.points[side], total])])
    return columns(rows)


def _ending(record: Record, seats: list[str], sides: list[str]) -> str:
    if record.fault:
        return f"Forfeited by {seats[record.fault.seat]}: {record.fault.error}"
    if not record.winners:
        return "The game wasn't finished."
    winners = " and ".join(sides[side] for side in record.winners)
    verb = "Won" if len(record.winners) == 1 else "Shared"
    return f"{verb} by {winners}; scores {', '.join(map(str, record.scores))}."
