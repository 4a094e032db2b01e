"""The render modes that every environment offers."""

from ._cards import card_name, card_names, from_bits
from ._checks import check_choice
from ._engine.cards import NO_CARD
from ._engine.state import Array
from ._game import Game

RENDER_MODES = ("ansi", "human", "rgb_array")
RENDER_FPS = 1


def check_render_mode(mode: str | None) -> str | None:
    return None if mode is None else RENDER_MODES[check_choice("render_mode", mode, RENDER_MODES)]


def render_game(game: Game, mode: str | None) -> str | Array | None:
    """Show every hand: "ansi" returns text, "human" prints it, "rgb_array" returns a picture."""
    if mode is None:
        return None
    if mode == "rgb_array":
        from ._drawing.picture import draw_table  # few runs draw, and Pillow is slow to import

        return draw_table(game)
    text, state = str(game), game._state
    if state["pending"] != NO_CARD:
        picks = card_names(from_bits(state["picks"])) or "nothing yet"
        text += f"\nchoosing a capture for {card_name(int(state['pending']))}: picked {picks}"
    if mode == "human":
        print(text, end="\n\n")
        return None
    return text
