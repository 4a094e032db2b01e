"""What `Game` calls most, on an array of one game: numba takes that far faster than a record."""

from .compiler import kernel
from .hidden import conceal
from .intrinsics import wide
from .play import try_move
from .state import Array


@kernel
def try_move_in(row: Array, move: int) -> bool:
    return try_move(row[0], move)


@kernel
def conceal_into(view: Array, row: Array, seat: int) -> None:
    conceal(row[0], seat, view, wide(0))
