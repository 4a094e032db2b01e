"""The render modes that every environment offers."""

from .._engine.cards import NO_CARD
from .._game.cards import card_name, card_names, from_bits
from .._game.game import Game
from .._support.arrays import Array
from .._support.checks import check_choice

RENDER_MODES = ("ansi", "human", "rgb_array")
RENDER_FPS = 1


def check_render_mode(mode: str | None) -> str | None:
    return None if mode is None else RENDER_MODES[check_choice("render_mode", mode, RENDER_MODES)]


def render_game(game: Game, mode: str | None) -> str | Array | None:
    """Show every hand: "ansi" returns text, "human" prints it, "rgb_array" returns a picture."""
    if mode is None:
        return None
    if mode == "rgb_array":
        from .._drawing.picture import draw_table

        return draw_table(game)
    text = str(game) + describe_picks(game)
    if mode == "human":
        print(text, end="\n\n")
        return None
    return text


def describe_picks(game: Game) -> str:
    """Return a further line about a capture that is being picked, or nothing."""
    pending = int(game._state["pending"])
    if pending == NO_CARD:
        return ""
    picks = card_names(from_bits(game._state["picks"])) or "nothing yet"
    return f"\nchoosing a capture for {card_name(pending)}: picked {picks}"
