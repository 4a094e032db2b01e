"""One game for Python: cards, rules, moves, `Game`, `View` and the layout of what it observes."""
